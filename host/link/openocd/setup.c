#include "link/openocd/setup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERSION,
    ADAPTER,
    TRANSPORT,
    SPEED,
    LINE_COUNT,
};

static const char *digits_in(const char *text)
{
    return text + strcspn(text, "0123456789");
}

void openocd_setup_parse(const char *text, struct link_setup *setup)
{
    char lines[LINE_COUNT][100];
    for (size_t i = 0; i < LINE_COUNT; i++) {
        size_t size = strcspn(text, "\n");
        snprintf(lines[i], sizeof *lines, "%.*s", (int)strcspn(text, "\r\n"), text);
        text += size + (text[size] != '\0');
    }
    snprintf(setup->server, sizeof setup->server, "OpenOCD %s", digits_in(lines[VERSION]));
    snprintf(setup->probe, sizeof setup->probe, "%s by %s", lines[ADAPTER], lines[TRANSPORT]);
    setup->clock_khz = (unsigned)strtoul(digits_in(lines[SPEED]), NULL, 10);

    if (strcmp(lines[ADAPTER], "hla") == 0)
        setup->slowness = "OpenOCD's high-level driver reads one sample at a time; for an ST-Link, "
                          "--openocd-config picks the direct driver (interface/stlink-dap.cfg), "
                          "which reads them in batches";
    else if (setup->clock_khz > 0 && setup->clock_khz < OPENOCD_SENSIBLE_KHZ / 2)
        setup->slowness = "the debug clock is under 2 MHz, which limits the rate; if the core runs "
                          "at 24 MHz or more, give OpenOCD `adapter speed 4000`";
}
