/* Two functions take turns at one address. The longer one spends its time at both of its ends. */
#include <stddef.h>
#include <string.h>

extern char overlay_area[];
extern char __load_start_audio[], __load_stop_audio[], __load_start_boot[], __load_stop_boot[];
static volatile unsigned state = 1;

__attribute__((noinline, section(".audio"))) static void audio_decode(void)
{
    for (int i = 0; i < 20000; i++)
        state = state * 31 + 7;
    __asm__ volatile(".rept 32\nnop\n.endr");
    for (int i = 0; i < 20000; i++)
        state = state * 17 + 3; /* The tail. */
}

__attribute__((noinline, section(".boot"))) static void boot_test(void)
{
    for (int i = 0; i < 1000; i++)
        state ^= state << 3;
    state *= state + 99;
}

static void load(const char *start, const char *stop)
{
    memcpy(overlay_area, start, (size_t)(stop - start));
    __asm__ volatile("dsb\nisb" ::: "memory");
}

int main(void)
{
    load(__load_start_boot, __load_stop_boot);
    boot_test();
    load(__load_start_audio, __load_stop_audio);
    for (int i = 0; i < 50; i++)
        audio_decode();
    return 0;
}
