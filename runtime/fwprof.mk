# Include this from a Makefile. Then build $(FWPROF_SOURCES), which are C and assembly (.S), with
# your own flags and $(FWPROF_CFLAGS). Add $(FWPROF_AUTOSTART) to profile with no source change.
# FWPROF_PORT, set beforehand, names a folder of port/.
#
# A Makefile that puts all its objects in one folder, as STM32CubeMX's does, would confuse our
# tasks.c with its own. It links $(FWPROF_OBJECTS) instead, and $(FWPROF_AUTOSTART_OBJECT) if
# wanted. They are built in FWPROF_BUILD, with $(CC), $(CPPFLAGS) and $(CFLAGS).

FWPROF_RUNTIME := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
FWPROF_PORT ?= cortex-m
FWPROF_BUILD ?= fwprof-objects

ifeq ($(wildcard $(FWPROF_RUNTIME)/port/$(FWPROF_PORT)/fwprof_cpu.h),)
$(error fwprof has no port "$(FWPROF_PORT)"; set FWPROF_PORT to one of: \
    $(notdir $(wildcard $(FWPROF_RUNTIME)/port/*)))
endif

FWPROF_FOLDERS := $(addprefix $(FWPROF_RUNTIME)/,core transport os port/$(FWPROF_PORT))
FWPROF_C_SOURCES := $(sort $(wildcard $(addsuffix /*.c,$(FWPROF_FOLDERS))))
FWPROF_ASM_SOURCES := $(sort $(wildcard $(addsuffix /*.S,$(FWPROF_FOLDERS))))
FWPROF_SOURCES := $(FWPROF_C_SOURCES) $(FWPROF_ASM_SOURCES)
FWPROF_AUTOSTART := $(FWPROF_RUNTIME)/autostart/autostart.c
# The port is searched last, so that its timer.h or layout.h hides no header of the project's.
FWPROF_CFLAGS := -I$(FWPROF_RUNTIME)/include -I$(FWPROF_RUNTIME)/timers \
    -idirafter $(FWPROF_RUNTIME)/port/$(FWPROF_PORT)

# STM32CubeMX's description of the project tells autostart/cube.h which timers are spare.
FWPROF_IOC_TEXT := $(if $(wildcard *.ioc),$(shell cat *.ioc))
FWPROF_CFLAGS += $(strip $(foreach tim,TIM2 TIM3 TIM4 TIM5 TIM7 TIM14, \
    $(if $(findstring =$(tim),$(FWPROF_IOC_TEXT)),-DFWPROF_USED_$(tim))))

FWPROF_OBJECTS := $(FWPROF_SOURCES:$(FWPROF_RUNTIME)/%=$(FWPROF_BUILD)/%.o)
FWPROF_AUTOSTART_OBJECT := $(FWPROF_BUILD)/autostart/autostart.c.o

# The project's own Makefile holds their options.
FWPROF_INPUTS := $(wildcard $(firstword $(MAKEFILE_LIST))) \
    $(wildcard $(FWPROF_RUNTIME)/*/*.h $(FWPROF_RUNTIME)/port/*/*.h)

$(FWPROF_BUILD)/%.o: $(FWPROF_RUNTIME)/% $(FWPROF_INPUTS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(FWPROF_CFLAGS) -ffunction-sections -fdata-sections -c $< -o $@
