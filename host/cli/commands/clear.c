#include "capture/tables.h"
#include "cli/capturing.h"
#include "cli/connecting.h"
#include "cli/console.h"
#include "image/image.h"
#include "os/signals.h"

static enum status clear(const struct arguments *arguments, struct image *image, struct error *err)
{
    const struct table_keeper *keeper;
    struct target target;
    enum status status = table_keeper_find(image, &keeper, err);
    if (status == STATUS_OK)
        status = connecting_open_checked(arguments, image, &target, err);
    return status == STATUS_OK ? target_close(&target, keeper->clear(&target, err), err) : status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    struct image *image;
    enum status status = capturing_open_image(arguments, &image, err);
    if (status != STATUS_OK)
        return status;
    signals_catch_stop();
    status = clear(arguments, image, err);
    image_close(image);
    if (status == STATUS_OK)
        console_note("cleared; the firmware empties its tables at its next call or sample");
    return status;
}

static const struct example examples[] = {
    {"Forget the start-up, before the part that you want to profile.",
     "fwprof clear app.elf --openocd 6666"},
    {0},
};

const struct command command_clear = {
    .name = "clear",
    .summary = "empty the tables in a target's RAM",
    .usage = "ELF LINK [OPTIONS]",
    .description = "Sets a flag, at which the firmware empties the tables that `fwprof fetch` "
                   "reads. It serves the runtime and the eCos profiling package.",
    .min_operands = 1,
    .max_operands = 1,
    .options = {debugger_options, firmware_options},
    .examples = examples,
    .run = run,
};
