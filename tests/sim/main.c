/*
 * simulated-chip [ELF]... [model=NAME] [SETTING=NUMBER]...
 *
 * Listens on three free loopback ports, and prints them as a line of JSON: remote_bitbang,
 * CMSIS-DAP over TCP, and the SWO pin. The firmware's output goes to standard error. It takes
 * commands on standard input (control.c), and ends when that closes.
 */
#include "chip.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    SERVICE_BITBANG,
    SERVICE_DAP,
    SERVICE_SWO,
    SERVICE_COUNT,
    HEADER_SIZE = 8,
    TICK_MILLISECONDS = 5,
};

/* On a busy machine the chip falls behind, and does not make up for it. */
#define LONGEST_STEP_SECONDS 0.02

struct service {
    int listener;
    int client;
    size_t used;
    uint8_t input[1 << 17];
};

struct rig {
    struct chip chip;
    struct service services[SERVICE_COUNT];
    uint8_t output[HEADER_SIZE + DAP_ROOM];
};

static unsigned listen_on_free_port(struct service *service)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    service->client = -1;
    service->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(service->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(service->listener, 4) != 0 ||
        getsockname(service->listener, (struct sockaddr *)&address, &size) != 0) {
        perror("simulated-chip: cannot listen");
        exit(1);
    }
    return ntohs(address.sin_port);
}

static void drop_client(struct service *service)
{
    if (service->client >= 0)
        close(service->client);
    service->client = -1;
    service->used = 0;
}

static void accept_client(struct service *service)
{
    int on = 1;
    service->client = accept(service->listener, NULL, NULL);
    setsockopt(service->client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

static void reply(struct rig *rig, struct service *service, size_t size)
{
    if (size && !rig->chip.set.silent)
        send(service->client, rig->output, size, MSG_NOSIGNAL);
}

static void charge_round_trip(struct chip *chip)
{
    chip->target += random_below(&chip->random, chip->set.jitter + 1);
    core_catch_up(chip);
}

static void serve_bitbang(struct rig *rig, struct service *service)
{
    size_t size = 0;
    for (size_t i = 0; i < service->used; i++) {
        rig->output[size] = (uint8_t)jtag_bitbang(&rig->chip, (char)service->input[i]);
        size += rig->output[size] != 0;
    }
    service->used = 0;
    reply(rig, service, size);
    if (size)
        charge_round_trip(&rig->chip);
}

static void serve_dap(struct rig *rig, struct service *service)
{
    struct chip *chip = &rig->chip;
    size_t at = 0;
    for (uint64_t waiting = 1; service->used - at >= HEADER_SIZE; waiting++) {
        const uint8_t *header = service->input + at;
        size_t size = (size_t)(header[4] | header[5] << 8);
        if (service->used - at < HEADER_SIZE + size)
            break;
        if (memcmp(header, "DAP", 4) != 0 || header[6] != 1 || waiting > chip->set.packet_count)
            chip->count.protocol_errors++;
        at += HEADER_SIZE + size;
        size = dap_serve(chip, header + HEADER_SIZE, size, rig->output + HEADER_SIZE);
        const uint8_t framing[] = {'D', 'A', 'P', 0, (uint8_t)size, (uint8_t)(size >> 8), 2, 0};
        memcpy(rig->output, framing, HEADER_SIZE);
        reply(rig, service, HEADER_SIZE + size);
        charge_round_trip(chip);
    }
    service->used -= at;
    memmove(service->input, service->input + at, service->used);
}

static void serve(struct rig *rig, unsigned which)
{
    struct service *service = &rig->services[which];
    if (service->client < 0) {
        accept_client(service);
        return;
    }
    ssize_t got = read(service->client, service->input + service->used,
                       sizeof service->input - service->used);
    if (got <= 0) {
        drop_client(service);
        return;
    }
    service->used += which == SERVICE_SWO ? 0 : (size_t)got;
    if (which == SERVICE_BITBANG)
        serve_bitbang(rig, service);
    else if (which == SERVICE_DAP)
        serve_dap(rig, service);
}

/* The pin goes to the probe while that captures it, and otherwise to the port. */
static void forward_swo(struct rig *rig)
{
    if (rig->chip.probe.swo_on)
        return;
    size_t size = trace_collect(&rig->chip, rig->output, SWO_BUFFER_SIZE);
    if (size && rig->services[SERVICE_SWO].client >= 0)
        send(rig->services[SERVICE_SWO].client, rig->output, size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* A command is written whole, and the next only after its reply. */
static bool serve_control(struct rig *rig)
{
    char line[256];
    if (!fgets(line, sizeof line, stdin))
        return false;
    for (unsigned i = 0; strcmp(line, "drop\n") == 0 && i < SERVICE_COUNT; i++)
        drop_client(&rig->services[i]);
    control_run(&rig->chip, line);
    return true;
}

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void run(struct rig *rig)
{
    struct chip *chip = &rig->chip;
    for (double before = wall_seconds();;) {
        struct pollfd waits[SERVICE_COUNT + 1] = {[SERVICE_COUNT] = {STDIN_FILENO, POLLIN}};
        for (unsigned i = 0; i < SERVICE_COUNT; i++) {
            const struct service *service = &rig->services[i];
            waits[i].fd = service->client < 0 ? service->listener : service->client;
            waits[i].events = POLLIN;
        }
        poll(waits, SERVICE_COUNT + !chip->set.outlive_input, TICK_MILLISECONDS);
        double now = wall_seconds();
        double passed = now - before < LONGEST_STEP_SECONDS ? now - before : LONGEST_STEP_SECONDS;
        before = now;
        chip->target += (uint64_t)(passed * (double)chip->set.pace);
        core_catch_up(chip);
        for (unsigned i = 0; i < SERVICE_COUNT; i++) {
            if (waits[i].revents)
                serve(rig, i);
        }
        forward_swo(rig);
        if (waits[SERVICE_COUNT].revents && !serve_control(rig))
            return;
    }
}

static bool is_setting(const char *argument)
{
    return strchr(argument, '=') && !strchr(argument, '/');
}

static bool take_setting(struct chip *chip, char *argument)
{
    char name[32], value[32];
    if (sscanf(argument, "%31[^=]=%31s", name, value) != 2)
        return false;
    return strcmp(name, "model") == 0 ? model_choose(chip, value) : control_set(chip, name, value);
}

/* The settings come first, since they say how many cores there are. */
static bool build(struct chip *chip, int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        if (is_setting(arguments[i]) && !take_setting(chip, arguments[i])) {
            fprintf(stderr, "simulated-chip: %s is no setting\n", arguments[i]);
            return false;
        }
    }
    if (count < 2 || chip->set.cores - 1 >= MAX_CORES || !core_create(chip) || !bus_create(chip))
        return false;
    model_complete(chip);
    for (int i = 1; i < count; i++) {
        if (!is_setting(arguments[i]) && !bus_load_elf(chip, arguments[i])) {
            fprintf(stderr, "simulated-chip: %s is no ELF that fits\n", arguments[i]);
            return false;
        }
    }
    return true;
}

int main(int count, char **arguments)
{
    static struct rig rig;
    struct chip *chip = &rig.chip;
    chip->console = stderr;
    chip->boot_address = UINT32_MAX;
    control_defaults(chip);
    if (!build(chip, count, arguments)) {
        fputs("usage: simulated-chip [ELF]... [model=NAME] [SETTING=NUMBER]...\n", stderr);
        return 2;
    }
    if (chip->boot_address == UINT32_MAX)
        chip->boot_address = 0;
    chip->random.state = chip->set.seed;
    core_reset(chip);
    chip->count.resets = 0;
    if (chip->set.start_halted) {
        chip->cpu->debug.control = 1;
        core_halt(chip, HALT_REQUEST);
    }
    printf("{\"bitbang\": %u, ", listen_on_free_port(&rig.services[SERVICE_BITBANG]));
    printf("\"dap\": %u, ", listen_on_free_port(&rig.services[SERVICE_DAP]));
    printf("\"swo\": %u}\n", listen_on_free_port(&rig.services[SERVICE_SWO]));
    fflush(stdout);
    run(&rig);
    return 0;
}
