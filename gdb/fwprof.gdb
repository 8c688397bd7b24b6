# fwprof's commands for GDB 9 or later, with or without Python: `source` this file.
# They serve the fwprof runtime and the eCos profiling package, and need fwprof on the PATH.

define fwprof_fetch
  with language c -- fwprof_save_memory
  if $fwprof_saved
    if $argc > 0
      shell fwprof import $arg0 fwprof.memory --format memory
    else
      # GDB's language has no way to name the ELF, but the shell can read what GDB prints.
      pipe info files | fwprof import "$(sed -n '1s/^[^"]*"\(.*\)"\.$/\1/p')" fwprof.memory --format memory
    end
    set $fwprof_saved = $_shell_exitcode == 0
  end
  if $fwprof_saved
    shell fwprof export --format gmon -o gmon.out
    set $fwprof_saved = $_shell_exitcode == 0
  end
end
document fwprof_fetch
Read the profile in the target's RAM into profile.fwprof and gmon.out.
Usage: fwprof_fetch [ELF]
ELF is needed only where the shell is not a POSIX one.
end

define fwprof_clear
  with language c -- fwprof_set_flag
end
document fwprof_clear
Have the target empty its profile at its next call or sample.
end

define fwprof_dump
  if $argc > 0
    fwprof_fetch $arg0
  else
    fwprof_fetch
  end
  if $fwprof_saved
    fwprof_clear
  end
end
document fwprof_dump
Do fwprof_fetch and then, if both files were written, fwprof_clear.
Usage: fwprof_dump [ELF]
end

# Sets $fwprof_header to the runtime's tables, or $fwprof_bins to those of eCos; else says why not.
# `thread apply -s` is the one way to try a symbol that may not exist.
define fwprof_locate
  set $fwprof_root = 0
  set $fwprof_ecos = 0
  set $fwprof_header = (unsigned int *) 0
  set $fwprof_bins = 0
  thread apply all -s -q set $fwprof_root = (char **) &fwprof_root
  thread apply all -s -q set $fwprof_ecos = (char **) &profile_hist_data
  if $fwprof_root
    # The root's seventh word points to the tables, and the eighth checks it.
    set $fwprof_sum = (unsigned long) $fwprof_root[6] + (unsigned long) $fwprof_root[7]
    if $fwprof_root[6] && (unsigned long) ~($fwprof_sum + (unsigned long) &fwprof_build_mark) == 0
      set $fwprof_header = (unsigned int *) $fwprof_root[6]
    end
  else
    if $fwprof_ecos
      set $fwprof_bins = *$fwprof_ecos
    end
  end

  if !$fwprof_root && !$fwprof_ecos
    echo fwprof: no target is connected, or its firmware keeps no tables\n
  else
    if !$fwprof_header && !$fwprof_bins
      echo fwprof: the profiler has not started\n
    end
  end
  # The header starts with the magic number, the format and the size.
  if $fwprof_header
    if $fwprof_header[0] != 0xf7b1e5f5 || $fwprof_header[2] > 0x1000000
      echo fwprof: the tables' header is garbage; something has written over the profiler's block\n
      set $fwprof_header = (unsigned int *) 0
    end
  end
end
document fwprof_locate
Used by fwprof_fetch and fwprof_clear.
end

define fwprof_save_memory
  set $fwprof_saved = 0
  fwprof_locate
  if $fwprof_header
    set $fwprof_end = (char*)$fwprof_header+$fwprof_header[2]
    dump binary memory fwprof.memory $fwprof_header $fwprof_end
    set $fwprof_saved = 1
  end
  if $fwprof_bins
    if profile_reset_pending
      echo fwprof: nothing has been recorded since the last clear\n
    else
      fwprof_save_ecos
    end
  end
end
document fwprof_save_memory
Used by fwprof_fetch.
end

# The layout is in docs/internals/tables-format.md.
define fwprof_save_ecos
  set $fwprof_count = *(unsigned int *) ((char *) &profile_hist_hdr + 2 * sizeof(void *))
  set $fwprof_arcs = 0
  set $fwprof_next = 0
  # A variable that the linker has dropped may still be described, at address 0.
  thread apply all -s -q set $fwprof_arcs = &profile_arc_records ? profile_arc_records : 0
  if $fwprof_arcs
    set $fwprof_next = (unsigned int) profile_arc_next
  end
  if $fwprof_count > 0x2000000 || $fwprof_next > 0x200000
    echo fwprof: the eCos tables are garbage\n
  else
    dump binary value fwprof.memory "fwprof-ecos"
    append binary value fwprof.memory profile_gmon_hdr
    append binary value fwprof.memory profile_hist_hdr
    append binary memory fwprof.memory $fwprof_bins $fwprof_bins+2*$fwprof_count
    if $fwprof_arcs
      append binary value fwprof.memory (char) (profile_arc_overflow != 0)
      if $fwprof_next > 1
        append binary memory fwprof.memory $fwprof_arcs+1 $fwprof_arcs+$fwprof_next
      end
    end
    set $fwprof_saved = 1
  end
end
document fwprof_save_ecos
Used by fwprof_fetch.
end

define fwprof_set_flag
  fwprof_locate
  # The header's eleventh word asks for a clear, and the root's first makes the hooks look at it.
  if $fwprof_header && $fwprof_header[10] == 0
    set var $fwprof_header[10] = 1
    set var $fwprof_root[0] = (char *) 1
  end
  if $fwprof_bins
    set var profile_reset_pending = 1
    set var profile_enabled = 0
  end
  if $fwprof_header || $fwprof_bins
    echo fwprof: cleared; the firmware empties its tables at its next call or sample\n
  end
end
document fwprof_set_flag
Used by fwprof_clear.
end
