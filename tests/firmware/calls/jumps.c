/* On any CPU: functions with the smallest frames, each called just after longjmp has left another.
 */
#define REAL __attribute__((noipa))

#if __has_include(<setjmp.h>)
#include <setjmp.h>
#else
typedef void *jmp_buf[5];
#define setjmp(buffer) __builtin_setjmp(buffer)
#define longjmp(buffer, value) __builtin_longjmp(buffer, value)
#endif

static jmp_buf landing;
static volatile int sink;

REAL void thrower(void)
{
    longjmp(landing, 1);
}

REAL void middle(void)
{
    thrower();
    sink = 1;
}

REAL void returns(void)
{
    sink = 2;
}

REAL void jumping(void)
{
    for (volatile int i = 0; i < 10; i++) {
        if (!setjmp(landing))
            thrower();
        if (!setjmp(landing))
            middle();
        returns();
    }
}

int main(void)
{
    jumping();
    return 0;
}
