#include "emulator/qemu.h"

#include "base/vector.h"
#include "cpu/elf_machines.h"
#include "fwprof_wire.h"
#include "image/image.h"
#include "os/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SHIFT = 5 /* An instruction takes 2 to this power nanoseconds. */
};

/* The qemu_ settings of a board.ini, which docs/internals/porting.md explains. */
struct board {
    const char *name;
    const char *machine;
    const char *arguments;
    const char *loader;
    const char *serial;
    const char *wire;
};

static const struct board boards[] = {
#include "qemu_boards.inc"
};

/* A command line in the making. Each word in `text` ends with a zero byte. */
struct launch {
    const struct qemu_settings *settings;
    const struct image *image;
    struct qemu *qemu;
    struct board board;
    bool turns_sleep_off;
    struct buffer text;
    struct plugin_request plugin;
};

/* QEMU's programs for the CPUs that fwprof can name but not decode. */
static const struct {
    const char *cpu;
    const char *program[2]; /* For little-endian and big-endian code. */
    const char *loader;
    const char *wire;
} other_cpus[] = {
    {"aarch64", {"qemu-system-aarch64", "qemu-system-aarch64"}, "kernel", "semihosting"},
    {"avr", {"qemu-system-avr"}, "bios", "uart"},
    {"xtensa", {"qemu-system-xtensa", "qemu-system-xtensaeb"}, "kernel", "semihosting"},
};

/* The word after one of the user's options, "" if it is the last, or null if it was not given. */
static const char *given(const struct qemu_settings *settings, const char *option)
{
    const char *value = NULL;
    for (size_t i = 0; i < settings->argument_count; i++) {
        const char *word = settings->arguments[i];
        if (word[0] == '-' && strcmp(word + (word[1] == '-'), option) == 0)
            value = i + 1 < settings->argument_count ? settings->arguments[i + 1] : "";
    }
    return value;
}

static struct board board_for(const struct qemu_settings *settings, const struct image_info *info)
{
    const char *name = settings->machine;
    for (size_t i = 0; i < ARRAY_COUNT(boards); i++) {
        if (strcmp(boards[i].name, name) == 0)
            return boards[i];
    }
    /* QEMU refuses the semihosting options for a CPU that has no such calls. */
    bool uart = !info->cpu || info->cpu->elf_machine == EM_PPC || info->cpu->elf_machine == EM_SH;
    struct board board = {name, name, "", "kernel", "0", uart ? "uart" : "semihosting"};
    for (size_t i = 0; i < ARRAY_COUNT(other_cpus); i++) {
        if (strcmp(other_cpus[i].cpu, info->cpu_name) == 0) {
            board.loader = other_cpus[i].loader;
            board.wire = other_cpus[i].wire;
        }
    }
    /* That machine's own choice is a 32-bit core. */
    if (strcmp(info->cpu_name, "aarch64") == 0 && strncmp(name, "virt", strlen("virt")) == 0 &&
        !given(settings, "-cpu"))
        board.arguments = "-cpu max";
    return board;
}

static const char *program_for(const struct image_info *info)
{
    for (size_t i = 0; i < ARRAY_COUNT(other_cpus); i++) {
        if (strcmp(other_cpus[i].cpu, info->cpu_name) == 0)
            return other_cpus[i].program[info->big_endian];
    }
    return info->cpu ? info->cpu->qemu[info->big_endian] : NULL;
}

static double instruction_rate(const struct qemu_settings *settings)
{
    const char *icount = given(settings, "-icount");
    if (!icount)
        return ldexp(1e9, -DEFAULT_SHIFT);
    const char *named = strstr(icount, "shift=");
    const char *digits = named ? named + strlen("shift=") : icount;
    char *end;
    long shift = strtol(digits, &end, 0);
    return end == digits || shift < 0 || shift > 32 ? 0 : ldexp(1e9, -(int)shift);
}

static void end_word(struct launch *launch)
{
    buffer_u8(&launch->text, 0);
}

static void add_word(struct launch *launch, const char *word)
{
    buffer_string(&launch->text, word);
    end_word(launch);
}

static void add_words(struct launch *launch, const char *words)
{
    while (*(words += strspn(words, " "))) {
        size_t size = strcspn(words, " ");
        buffer_append(&launch->text, words, size);
        end_word(launch);
        words += size;
    }
}

/* Inside an option's value, QEMU reads two commas as one. */
static void append_escaped(struct launch *launch, const char *path)
{
    for (; *path; path++)
        buffer_repeat(&launch->text, (uint8_t)*path, *path == ',' ? 2 : 1);
}

static enum status add_program(struct launch *launch, struct qemu *qemu, struct error *err)
{
    const struct image_info *info = image_info(launch->image);
    const char *program = launch->settings->program ? launch->settings->program : program_for(info);
    if (!program)
        return error_set(err,
                         "no QEMU program is known for %s, which is %s code; name one with --qemu",
                         info->path, info->cpu_name);
    snprintf(qemu->name, sizeof qemu->name, "%s", path_base_name(program));
    if (!process_find(program, &launch->text))
        return error_set(
            err, "cannot find %s; install QEMU, or give the program's path with --qemu", program);
    end_word(launch);
    return STATUS_OK;
}

static void add_machine(struct launch *launch)
{
    const struct qemu_settings *settings = launch->settings;
    add_word(launch, "-machine");
    add_word(launch, launch->board.machine);
    add_words(launch, launch->board.arguments);
    add_words(launch, "-display none -monitor none -no-reboot");
    if (!given(settings, "-nic") && !given(settings, "-net") && !given(settings, "-netdev"))
        add_words(launch, "-nic none");
    if (!given(settings, "-icount")) {
        add_word(launch, "-icount");
        buffer_printf(&launch->text, "shift=%d", DEFAULT_SHIFT);
        end_word(launch);
    }
    /* QEMU merges this with any other -icount. */
    if (launch->turns_sleep_off)
        add_words(launch, "-icount sleep=off");
    if (!given(settings, "-serial")) {
        for (long i = strtol(launch->board.serial, NULL, 10); i > 0; i--)
            add_words(launch, "-serial null");
        add_words(launch, "-serial stdio");
    }
    if (strcmp(launch->board.wire, "semihosting") == 0) {
        add_word(launch, "-chardev");
        buffer_string(&launch->text, "file,id=fwprof-console,path=");
        buffer_string(&launch->text, launch->qemu->process.pipe_paths[QEMU_CONSOLE]);
        end_word(launch);
        add_words(launch, "-semihosting-config "
                          "enable=on,target=native,userspace=on,chardev=fwprof-console");
    }
}

/*
 * The runtime opens a file of a fixed name. Putting a pipe's path in its place, in a copy of the
 * ELF, leaves no file behind, and leaves the firmware its own files in the current folder.
 */
static bool redirect_stream(struct buffer *elf, const char *pipe_path)
{
    static const char name[] = FWPROF_WIRE_FILE;
    _Static_assert(sizeof name > PROCESS_LONGEST_PIPE_PATH, "a pipe's path must fit");
    char path[sizeof name];
    /* The firmware gives the name's length too. Only a path of /dev/fd falls short of it. */
    size_t padding = strlen(name) - strlen(pipe_path);
    memset(path, '/', padding);
    snprintf(path + padding, sizeof path - padding, "%s", pipe_path);
    bool found = false;
    for (size_t at = 0; at + sizeof name <= elf->size; at++) {
        if (elf->data[at] == (uint8_t)name[0] && memcmp(elf->data + at, name, sizeof name) == 0) {
            memcpy(elf->data + at, path, sizeof path);
            found = true;
        }
    }
    return found;
}

static enum status copy_firmware(struct launch *launch, struct error *err)
{
    struct buffer elf = {0};
    enum status status = file_read(image_info(launch->image)->path, IMAGE_MAX_FILE_SIZE, &elf, err);
    if (status == STATUS_OK && redirect_stream(&elf, launch->qemu->process.pipe_paths[QEMU_STREAM]))
        status = temporary_file_create(&launch->qemu->firmware, elf.data, elf.size, err);
    buffer_free(&elf);
    return status;
}

static enum status add_firmware(struct launch *launch, struct error *err)
{
    bool by_bios = strcmp(launch->board.loader, "bios") == 0;
    /* The user may load a flash image of their own making. */
    if (given(launch->settings, "-kernel") || (by_bios && given(launch->settings, "-bios")))
        return STATUS_OK;
    if (strcmp(launch->board.wire, "semihosting") == 0) {
        enum status status = copy_firmware(launch, err);
        if (status != STATUS_OK)
            return status;
    }
    const char *path =
        launch->qemu->firmware.open ? launch->qemu->firmware.path : image_info(launch->image)->path;
    if (by_bios || strcmp(launch->board.loader, "kernel") == 0) {
        add_word(launch, by_bios ? "-bios" : "-kernel");
        add_word(launch, path);
        return STATUS_OK;
    }
    add_word(launch, "-device");
    buffer_string(&launch->text, "loader,cpu-num=0,file=");
    append_escaped(launch, path);
    end_word(launch);
    return STATUS_OK;
}

static enum status find_plugin(bool interface_7, struct buffer *path, struct error *err)
{
    static const char *const places[] = {"", "/../lib/fwprof"};
    enum status status = path_of_program(path, err);
    size_t folder_size = path->size;
    for (size_t i = 0; i < ARRAY_COUNT(places) && status == STATUS_OK; i++) {
        buffer_truncate(path, folder_size);
        buffer_printf(path, "%s/fwprof-qemu%s" FWPROF_PLUGIN_SUFFIX, places[i],
                      interface_7 ? "-7" : "");
        status = buffer_status(path, err);
        if (status == STATUS_OK && file_exists(buffer_text(path)))
            return STATUS_OK;
    }
    return status == STATUS_OK ? error_set(err, "cannot find the QEMU plugin %s; reinstall fwprof",
                                           buffer_text(path))
                               : status;
}

static enum status add_plugin(struct launch *launch, struct error *err)
{
    struct buffer path = {0};
    struct buffer settings = {0};
    plugin_setup(launch->image, &launch->plugin, &settings);
    enum status status = buffer_status(&settings, err);
    if (status == STATUS_OK)
        status = temporary_file_create(&launch->qemu->plugin_settings, settings.data, settings.size,
                                       err);
    if (status == STATUS_OK)
        status = find_plugin(launch->settings->interface_7, &path, err);
    add_word(launch, "-plugin");
    buffer_string(&launch->text, "file=");
    append_escaped(launch, buffer_text(&path));
    buffer_string(&launch->text, ",settings=");
    append_escaped(launch, launch->qemu->plugin_settings.path);
    buffer_string(&launch->text, ",out=");
    buffer_string(&launch->text, launch->qemu->process.pipe_paths[QEMU_PLUGIN]);
    end_word(launch);
    buffer_free(&path);
    buffer_free(&settings);
    return status;
}

static enum status start_process(struct launch *launch, struct process *process, struct error *err)
{
    for (size_t i = 0; i < launch->settings->argument_count; i++)
        add_word(launch, launch->settings->arguments[i]);
    VECTOR(const char *) words = {0};
    const char *text = buffer_text(&launch->text);
    bool good = !launch->text.failed;
    for (size_t at = 0; good && at < launch->text.size; at += strlen(text + at) + 1)
        good = vector_push(&words, text + at);
    good = good && vector_push(&words, NULL);
    enum status status =
        good ? process_launch(process, words.items, true, err) : error_no_memory(err);
    vector_free(&words);
    return status;
}

static bool is_connected(const struct qemu_settings *settings)
{
    static const char *const options[] = {"-serial", "-chardev", "-nic", "-net",
                                          "-netdev", "-gdb",     "-s"};
    for (size_t i = 0; i < ARRAY_COUNT(options); i++) {
        if (given(settings, options[i]))
            return true;
    }
    return false;
}

/*
 * A clock that follows the host's oversleeps whenever the host is busy, so by default it jumps. For
 * whatever talks to the firmware from outside, the plugin then spends the time on the host.
 */
static void choose_clock(struct launch *launch, struct qemu *qemu)
{
    const struct qemu_settings *settings = launch->settings;
    const char *icount = given(settings, "-icount");
    bool chosen = icount && (strstr(icount, "sleep=") || strstr(icount, "align="));
    bool sampled = settings->tracing == TRACE_CLOCK;
    qemu->rate = instruction_rate(settings);
    launch->turns_sleep_off = !chosen && !settings->follows_host && qemu->rate > 0;
    qemu->skips_sleep = launch->turns_sleep_off ||
                        (chosen && (strstr(icount, "sleep=off") || strstr(icount, "sleep=no") ||
                                    strstr(icount, "sleep=false")));
    /* Unless the plugin can mend it, a clock that jumps loses the sampler's ticks. */
    qemu->needs_clock = launch->turns_sleep_off && sampled;
    launch->plugin = (struct plugin_request){settings->tracing, settings->until, qemu->needs_clock,
                                             .keeps_pace = launch->turns_sleep_off &&
                                                           (sampled || is_connected(settings)),
                                             .task = settings->task};
}

enum status qemu_start(struct qemu *qemu, const struct image *image,
                       const struct qemu_settings *settings, struct error *err)
{
    *qemu = (struct qemu){.serves_debugger = given(settings, "-gdb") || given(settings, "-s")};
    struct launch launch = {settings, image, qemu, board_for(settings, image_info(image))};
    choose_clock(&launch, qemu);
    enum status status = add_program(&launch, qemu, err);
    if (status == STATUS_OK)
        status = process_open_pipes(&qemu->process, qemu->name, QEMU_PIPE_COUNT, err);
    add_machine(&launch);
    if (status == STATUS_OK)
        status = add_firmware(&launch, err);
    if (status == STATUS_OK && settings->tracing != TRACE_NOTHING)
        status = add_plugin(&launch, err);
    if (status == STATUS_OK)
        status = start_process(&launch, &qemu->process, err);
    qemu->streams_by_semihosting = qemu->firmware.open;
    buffer_free(&launch.text);
    return status;
}

void qemu_close(struct qemu *qemu)
{
    process_close(&qemu->process);
    temporary_file_close(&qemu->firmware);
    temporary_file_close(&qemu->plugin_settings);
}
