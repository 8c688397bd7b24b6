/* What -finstrument-functions calls, where the port has no assembly for it. */
#include "timing.h"

#ifndef FWPROF_PORT_HOOKS

void __cyg_profile_func_enter(void *callee, void *site);
void __cyg_profile_func_exit(void *callee, void *site);

#define HOOK FWPROF_NO_HOOKS __attribute__((used, noinline))

#ifdef FWPROF_TIMED

HOOK void __cyg_profile_func_enter(void *callee, void *site)
{
    fwprof_timed_enter((uintptr_t)callee, (uintptr_t)site, (uintptr_t)__builtin_dwarf_cfa(),
                       (uintptr_t)__builtin_return_address(0));
}

HOOK void __cyg_profile_func_exit(void *callee, void *site)
{
    fwprof_timed_exit((uintptr_t)callee, (uintptr_t)site, (uintptr_t)__builtin_dwarf_cfa(),
                      (uintptr_t)__builtin_return_address(0));
}

#else

HOOK void __cyg_profile_func_enter(void *callee, void *site)
{
    fwprof_count_call((uintptr_t)site, (uintptr_t)callee);
}

HOOK void __cyg_profile_func_exit(void *callee, void *site)
{
    (void)callee;
    (void)site;
}

#endif

#endif
