#!/bin/sh
# check.sh OBJDUMP ELF
#
# Fails, and removes the ELF, where it shows that AUTOSTART can take no sample. This is for Make;
# check.cmake does the same where there may be no shell.
set -eu

objdump=$1
elf=$2

fail() {
    echo "$elf: fwprof's AUTOSTART $*" >&2
    rm -f "$elf"
    exit 1
}

has() {
    printf '%s\n' "$symbols" | grep -E "$1" > /dev/null
}

# Whether the handler's address, with its Thumb bit, is among the words that are loaded.
is_in_a_table() {
    word=$(printf '%08x' $((0x$1 | 1)))
    swapped=$(echo "$word" | sed -E 's/(..)(..)(..)(..)/\4\3\2\1/')
    echo "$sections" | awk '/^ *[0-9]+ / { name = $2 } / (LOAD|TEXT|DATA)/ { print "-j", name }' |
        xargs "$objdump" -s "$elf" | grep -E "[0-9a-f] ($word|$swapped) " > /dev/null
}

sections=$("$objdump" -h "$elf" | tr -d '\r')
[ -n "$sections" ] || exit 1
# Without those of files and of sections. A stripped ELF has none, and tells nothing.
symbols=$("$objdump" -t "$elf" | tr -d '\r' | grep -E '^[0-9a-f]{8,} ' | grep -v ' l    d') || exit 0

if ! has fwprof_autostart_status; then
    fail "was left out of the link. Link its object itself, and not from a library; and have the" \
        "linker script KEEP .init_array, and the start-up code run it."
fi
vector=$(printf '%s\n' "$symbols" | awk '$NF == "fwprof_autostart_vector" { print $1 }')
# Behind a dispatcher, the program calls fwprof_sample itself.
if ! has 'fwprof_([a-z_]+_handler|sample)$' || { [ -n "$vector" ] && ! is_in_a_table "$vector"; }; then
    fail "would take no sample: the vector table does not name its interrupt handler, which is" \
        "SysTick_Handler on a Cortex-M. Give the name that it has there, as in" \
        "-DFWPROF_TIMER=fwprof_systick -DFWPROF_TIMER_VECTOR=sys_tick_handler; or put" \
        "fwprof_timer_handler in it."
fi
# Start-up code finds the constructors by symbols around them.
if echo "$sections" | grep -F ' .init_array ' > /dev/null &&
    ! has 'init_array[^[:space:]]*$|[^e]ctor|[^E]CTOR'; then
    fail "would never start: the start-up code runs no constructors. Have it run .init_array, as" \
        "__libc_init_array does; or call fwprof_start yourself."
fi
