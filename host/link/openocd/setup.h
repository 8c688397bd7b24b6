/* How an OpenOCD is set up, as it tells through any of its ports. */
#ifndef LINK_OPENOCD_SETUP_H
#define LINK_OPENOCD_SETUP_H

#include "link/link.h"

/* A script that gives 1 under the high-level driver, which is an ST-Link's in 0.12, or else 0. */
#define OPENOCD_IS_HIGH_LEVEL "expr {![catch using_hla answer] && $answer}"

/* Gives a line for each answer, which is empty where the question fails. */
#define OPENOCD_SETUP_SCRIPT                                                             \
    "join [lmap question {{version} {adapter name} {transport select} {adapter speed}} " \
    "{expr {[catch $question answer] ? {} : [string trim $answer]}}] \\n"

/* The clock below which a Cortex-M that is up and running is sampled needlessly slowly. */
#define OPENOCD_SENSIBLE_KHZ 4000

/* From the result of that script. */
void openocd_setup_parse(const char *text, struct link_setup *setup);

#endif
