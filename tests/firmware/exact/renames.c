/* With the stand-in for FreeRTOS and --wrap=port_interrupt: each task capitalises its own name. */
extern char *volatile pxCurrentTCB;

void real_interrupt(void) __asm__("__real_port_interrupt");
void wrapped_interrupt(void) __asm__("__wrap_port_interrupt");

void wrapped_interrupt(void)
{
    if (*pxCurrentTCB >= 'a')
        *pxCurrentTCB -= 'a' - 'A';
    real_interrupt();
}
