/* What lies at an address of the firmware's data. */
#ifndef IMAGE_VARIABLES_H
#define IMAGE_VARIABLES_H

#include "image/image.h"

/* The variable of the main ELF that holds the address. */
bool image_variable_at(const struct image *image, uint64_t address, struct image_symbol *symbol);
/* Whether any ELF of the image has a section there. */
bool image_has_section_at(const struct image *image, uint64_t address);

#endif
