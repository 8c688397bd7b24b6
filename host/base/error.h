/* How failures travel: a status for the code, and a sentence for the user. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#if defined(__clang__) /* To GCC on Windows, plain `printf` means Microsoft's formats. */
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#endif

enum status {
    STATUS_OK = 0,
    STATUS_FAILED,
    STATUS_USAGE,   /* The command line is wrong. */
    STATUS_TIMEOUT, /* The other side said nothing in time. */
    STATUS_END,     /* The file ended, or the other side closed. */
};

/* Names the thing, the cause and the remedy, with no capital at the start and no full stop. */
struct error {
    char text[2048];
};

void error_write(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends ": " and the system's words for `number`, an errno. */
void error_write_system(struct error *err, int number, const char *format, ...) PRINTF_LIKE(3, 4);
/* Puts the formatted text and ": " before the message that `err` holds. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts the formatted text after the message that `err` holds. */
void error_append(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * Each fills `err` and has the status as its value: `return error_set(err, "...")`. They are
 * macros so that the compiler and the analyser see the status, which a variadic function hides.
 */
#define error_set(err, ...) (error_write(err, __VA_ARGS__), (enum status)STATUS_FAILED)
#define error_usage(err, ...) (error_write(err, __VA_ARGS__), (enum status)STATUS_USAGE)
#define error_status(err, result, ...) (error_write(err, __VA_ARGS__), (enum status)(result))
#define error_system(err, number, ...) \
    (error_write_system(err, number, __VA_ARGS__), (enum status)STATUS_FAILED)
#define error_no_memory(err) error_set(err, "out of memory")

#endif
