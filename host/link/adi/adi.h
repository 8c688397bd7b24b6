/* A link through any SWD probe: to Arm's debug port, and from there to each Cortex-M. */
#ifndef LINK_ADI_ADI_H
#define LINK_ADI_ADI_H

#include "link/adi/probe.h"
#include "link/link.h"

enum {
    ADI_ANY_AP = -1
};

/*
 * Takes over a probe that is set up for SWD, even if it fails. `ap` is the access port that leads
 * to the core, by its number or under ADIv6 its address; or ADI_ANY_AP, to search for the cores.
 */
enum status adi_open(struct adi_probe *probe, int ap, const struct link_settings *settings,
                     struct link **link, struct error *err);

#endif
