# Include this from a Makefile. Then build $(FWPROF_SOURCES), which are C and assembly (.S), with
# your own flags and $(FWPROF_CFLAGS). FWPROF_PORT, set beforehand, names a folder of port/.
#
# To profile with no source change, add $(FWPROF_AUTOSTART), and end the recipe that links with the
# line $(FWPROF_CHECK). That fails if the firmware would take no sample. It asks $(CC) for its
# objdump, unless FWPROF_OBJDUMP names one.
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
FWPROF_AUTOSTART = $(FWPROF_RUNTIME)/autostart/autostart.c$(FWPROF_ASK_FOR_CHECK)
# The port is searched last, so that its timer.h or layout.h hides no header of the project's.
FWPROF_CFLAGS := -I$(FWPROF_RUNTIME)/include -I$(FWPROF_RUNTIME)/timers \
    -idirafter $(FWPROF_RUNTIME)/port/$(FWPROF_PORT)

# STM32CubeMX's description of the project tells autostart/cube.h which timers are spare.
FWPROF_IOC_TEXT := $(if $(wildcard *.ioc),$(shell cat *.ioc))
FWPROF_CFLAGS += $(strip $(foreach tim,TIM2 TIM3 TIM4 TIM5 TIM7 TIM14, \
    $(if $(findstring =$(tim),$(FWPROF_IOC_TEXT)),-DFWPROF_USED_$(tim))))

FWPROF_OBJECTS := $(FWPROF_SOURCES:$(FWPROF_RUNTIME)/%=$(FWPROF_BUILD)/%.o)
FWPROF_AUTOSTART_OBJECT = $(FWPROF_BUILD)/autostart/autostart.c.o$(FWPROF_ASK_FOR_CHECK)

FWPROF_OBJDUMP ?= $(shell $(CC) -print-prog-name=objdump)
FWPROF_CHECK = @sh $(FWPROF_RUNTIME)/autostart/check.sh "$(FWPROF_OBJDUMP)" "$@"

# Make cannot add a step to a recipe that it does not know, so this asks for it, once. CubeMX's
# start-up code runs constructors and names every handler, and needs no check.
FWPROF_ASK_FOR_CHECK = $(eval FWPROF_ASK_FOR_CHECK :=)$(if $(FWPROF_IOC_TEXT)$(findstring \
    FWPROF_CHECK,$(shell cat $(filter-out %fwprof.mk,$(MAKEFILE_LIST)))),,$(info fwprof: \
    nothing checks that AUTOSTART will run; end the recipe that links with $$(FWPROF_CHECK)))

# The project's own Makefile holds their options.
FWPROF_INPUTS := $(wildcard $(firstword $(MAKEFILE_LIST))) \
    $(wildcard $(FWPROF_RUNTIME)/*/*.h $(FWPROF_RUNTIME)/port/*/*.h)

$(FWPROF_BUILD)/%.o: $(FWPROF_RUNTIME)/% $(FWPROF_INPUTS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(FWPROF_CFLAGS) -ffunction-sections -fdata-sections -c $< -o $@
