/* A structure that is read as a kernel's is. */
typedef unsigned short priority;

struct base {
    char state;
    volatile priority level;
};

struct task {
    void *sp;
    struct base base;
    char name[12];
};

struct task current;
