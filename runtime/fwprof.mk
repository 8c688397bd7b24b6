# Include this from a Makefile. Then build $(FWPROF_SOURCES), which are C and assembly (.S), with
# your own flags and $(FWPROF_CFLAGS). Add $(FWPROF_AUTOSTART) to profile with no source change.
# FWPROF_PORT, set beforehand, names a folder of port/.

FWPROF_RUNTIME := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
FWPROF_PORT ?= cortex-m

ifeq ($(wildcard $(FWPROF_RUNTIME)/port/$(FWPROF_PORT)/fwprof_cpu.h),)
$(error fwprof has no port "$(FWPROF_PORT)"; set FWPROF_PORT to one of: \
    $(notdir $(wildcard $(FWPROF_RUNTIME)/port/*)))
endif

FWPROF_FOLDERS := $(addprefix $(FWPROF_RUNTIME)/,core transport os port/$(FWPROF_PORT))
FWPROF_C_SOURCES := $(sort $(wildcard $(addsuffix /*.c,$(FWPROF_FOLDERS))))
FWPROF_ASM_SOURCES := $(sort $(wildcard $(addsuffix /*.S,$(FWPROF_FOLDERS))))
FWPROF_SOURCES := $(FWPROF_C_SOURCES) $(FWPROF_ASM_SOURCES)
FWPROF_AUTOSTART := $(FWPROF_RUNTIME)/autostart/autostart.c
FWPROF_CFLAGS := -I$(FWPROF_RUNTIME)/include -I$(FWPROF_RUNTIME)/port/$(FWPROF_PORT)
