/*
 * A GCC plugin, built for the host, that switches off the SuperH pass "sh_treg_combine".
 *
 * In Debian 12's sh4-linux-gnu-gcc that pass deletes comparisons with zero: at -O1 and above,
 * `if (*pointer) call();` compiles to a branch on a stale flag. No option reaches the pass, as it
 * is registered after the options are read. GCC's plugin headers are a package of their own and
 * slow to compile, so the little that is needed of them is declared here.
 */
#include <stdbool.h>
#include <string.h>

/* The start of class opt_pass. */
struct pass {
    const void *methods;
    int type;
    const char *name;
};

extern struct pass *current_pass;
extern const char **plugin_event_name;
void register_callback(const char *plugin, int event, void (*callback)(void *, void *), void *data);

/* GCC loads no plugin without it. The MIT licence is compatible. */
int plugin_is_GPL_compatible;

static void decide_gate(void *runs, void *data)
{
    static const char faulty[] = "sh_treg_combine";
    (void)data;
    if (current_pass->name && strncmp(current_pass->name, faulty, sizeof faulty - 1) == 0)
        *(bool *)runs = false;
}

int plugin_init(void *arguments, void *version)
{
    (void)arguments;
    (void)version;
    int event = 0;
    while (strcmp(plugin_event_name[event], "PLUGIN_OVERRIDE_GATE") != 0)
        event++;
    register_callback("compiler_plugin", event, decide_gate, NULL);
    return 0;
}
