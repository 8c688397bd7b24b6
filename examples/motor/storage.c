/* Saves the settings five times a second. A page that is full must be erased first. */
#include "devices.h"
#include "motor.h"

#define TICKS_PER_SAVE (TICK_HZ / 5)

static void save(const struct settings *saved)
{
    static size_t offset;
    if (offset + sizeof *saved > FLASH_PAGE_BYTES) {
        flash_erase_page();
        offset = 0;
    }
    flash_write(offset, saved, sizeof *saved);
    offset += sizeof *saved;
}

__attribute__((noinline)) static void save_settings(void)
{
    mutex_lock(&settings_lock);
    struct settings copy = settings;
#ifdef FIX_LOCKING
    mutex_unlock(&settings_lock);
    save(&copy);
#else
    save(&copy);
    mutex_unlock(&settings_lock);
#endif
}

void storage_task(void)
{
    for (unsigned count = 1;; count++) {
        sleep_until(count * TICKS_PER_SAVE);
        save_settings();
    }
}
