/* The adapter knows a kernel with system-call stacks by this header's name. */
