static inline __attribute__((always_inline)) int clamp(int value)
{
    extern volatile int sink;
    return value > sink ? sink : value;
}
