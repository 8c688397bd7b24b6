CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m3 -mthumb -Os -g -Wall -Wextra -ffunction-sections -fdata-sections
LDFLAGS = -nostartfiles -T../link.ld -Wl,--gc-sections
SOURCES = main.c ../control.c ../hal.c ../startup.c

include ../../../runtime/fwprof.mk
SOURCES += profiler.c $(FWPROF_SOURCES)
CFLAGS += $(FWPROF_CFLAGS)

thermostat.elf: $(SOURCES) ../link.ld
	$(CC) $(CFLAGS) $(LDFLAGS) $(SOURCES) -o $@
