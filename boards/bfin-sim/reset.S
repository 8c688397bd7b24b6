/* Reset code and vectors. The program runs in supervisor mode as event 15, the least urgent. */
#define EVENT_VECTORS 0xffe02000
#define EXCEPTION_EVENT 3
#define TIMER_EVENT 6
#define PROGRAM_EVENT 15
#define ARGUMENT_SPACE 12

#define LOAD(register, value) register.L = value; register.H = value
#define SET_VECTOR(event, handler) LOAD(R0, handler); [P0 + 4 * event] = R0

    .section .vectors, "ax"
    .global board_reset
    .type board_reset, STT_FUNC
board_reset:
    LOAD(SP, board_stack_top);
    P0.L = EVENT_VECTORS & 0xffff;
    P0.H = EVENT_VECTORS >> 16;
    SET_VECTOR(EXCEPTION_EVENT, board_unhandled);
    SET_VECTOR(TIMER_EVENT, board_timer_interrupt);
    SET_VECTOR(PROGRAM_EVENT, .Lprogram);
    R0 = 1 << PROGRAM_EVENT (Z);
    STI R0;
    RAISE PROGRAM_EVENT;
    LOAD(R0, .Lwait);
    RETI = R0;
    RTI;                            /* leaves the reset event, and so takes event 15 */
.Lprogram:
    [--SP] = RETI;                  /* This lets more urgent events in. */
    SP += -ARGUMENT_SPACE;
    CALL _board_start;
.Lwait:
    JUMP .Lwait;
    .size board_reset, . - board_reset

    .weak board_timer_interrupt
    .type board_unhandled, STT_FUNC
board_timer_interrupt:
board_unhandled:
    R0 = SEQSTAT;
    R1 = RETX;
    SP += -ARGUMENT_SPACE;
    CALL _board_fault;
    .size board_unhandled, . - board_unhandled
