/* Child processes, and byte links over a pseudo-terminal. The child is this program itself. */
#include "unit.h"

#include "link/bytes/bytes.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/process.h"
#include "os/terminal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE = 120,
    LINE_COUNT = 100000,
};

static const char *self;

static void write_to(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        abort();
}

static int act_as_child(const char *role, char **words)
{
    struct buffer content = {0};
    struct error err;
    terminal_prepare();
    for (char **word = words; strcmp(role, "echo") == 0 && *word; word++)
        printf("[%s]", *word);
    if (strcmp(role, "cat") == 0 && file_read(words[0], 100, &content, &err) == STATUS_OK)
        fputs(buffer_text(&content), stdout);
    for (int i = 1; strcmp(role, "count") == 0 && i <= LINE_COUNT; i++)
        printf("%d\n", i);
    for (char **word = words + 1; strcmp(role, "write") == 0 && *word; word++)
        write_to(words[0], *word);
    if (strcmp(role, "sleep") == 0)
        clock_sleep(600);
    buffer_free(&content);
    return strcmp(role, "fail") == 0 && fputs("why\n", stderr) >= 0;
}

static void output_is_collected_and_words_stay_whole(void **state)
{
    (void)state;
    struct buffer output = {0};
    struct temporary_file scratch;
    struct error err;
    assert_ok(temporary_file_create(&scratch, "kept\r\n\x1a", 7, &err));
    const char *echo[] = {self, "echo", "a; $b 'c'", "\"\\ \\\"%PATH%\\", "", "\xe6\xb8\xa9", NULL};
    assert_ok(process_run(echo, PATIENCE, 100, &output, &err));
    assert_ok(process_run((const char *[]){self, "cat", scratch.path, NULL}, PATIENCE, 100, &output,
                          &err));
    assert_string_equal(buffer_text(&output),
                        "[a; $b 'c'][\"\\ \\\"%PATH%\\][][\xe6\xb8\xa9]kept\r\n\x1a");
    temporary_file_close(&scratch);
    assert_false(file_exists(scratch.path));
    buffer_free(&output);
}

static void assert_fails(const char *const *words, double timeout, const char *message)
{
    struct buffer output = {0};
    struct error err;
    assert_int_equal(process_run(words, timeout, 1000, &output, &err), STATUS_FAILED);
    assert_non_null(strstr(err.text, message));
    buffer_free(&output);
}

static void each_failure_names_its_cause(void **state)
{
    (void)state;
    assert_fails((const char *[]){"no-such-program", NULL}, PATIENCE, "cannot find");
    assert_fails((const char *[]){self, "fail", NULL}, PATIENCE, "failed: why");
    assert_fails((const char *[]){self, "count", NULL}, PATIENCE, "more than 1000 bytes");
    assert_fails((const char *[]){self, "sleep", NULL}, 0.05, "did not finish");

    struct process process;
    struct process_settings settings = {(const char *[]){PROJECT_ROOT "/absent", NULL}, 2};
    struct error err;
    assert_int_equal(process_start(&process, &settings, &err), STATUS_FAILED);
    assert_non_null(strstr(err.text, "cannot start"));
}

static void a_pipe_that_is_opened_again_and_again_reads_as_one(void **state)
{
    (void)state;
    struct process process;
    struct error err;
    assert_ok(process_open_pipes(&process, self, 3, &err));
    const char *words[] = {self, "write", process.pipe_paths[2], "one", "two", "three", NULL};
    assert_ok(process_launch(&process, words, false, &err));
    char text[100] = "";
    enum status status = STATUS_OK;
    for (size_t size = 0, got = 0; status == STATUS_OK; size += got)
        status = channel_read(&process.pipes[2], text + size, sizeof text - 1 - size, &got,
                              PATIENCE, &err);
    assert_int_equal(status, STATUS_END);
    assert_string_equal(text, "onetwothree");
    process_close(&process);
}

#ifndef _WIN32
static void a_pseudo_terminal_passes_every_byte_both_ways(void **state)
{
    (void)state;
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
    struct byte_link *links[2];
    struct channel channel;
    struct error err;
    assert_ok(byte_link_open(ptsname(master), BYTE_LINK_DEFAULT_BAUD, &links[0], &err));
    assert_ok(channel_adopt(&channel, master, "master", &err));
    assert_ok(byte_link_over_channel(&channel, &links[1], &err));

    uint8_t byte;
    size_t got;
    for (unsigned sent = 0; sent < 512; sent++) {
        size_t from = sent / 256;
        assert_ok(byte_link_write(links[from], &(uint8_t){(uint8_t)sent}, 1, PATIENCE, &err));
        assert_ok(byte_link_read(links[1 - from], &byte, 1, &got, PATIENCE, &err));
        assert_int_equal(byte, sent % 256);
    }
    assert_int_equal(byte_link_read(links[0], &byte, 1, &got, 0.01, &err), STATUS_TIMEOUT);
    byte_link_close(links[1]);
    assert_int_equal(byte_link_read(links[0], &byte, 1, &got, PATIENCE, &err), STATUS_END);
    byte_link_close(links[0]);
}

static void a_reader_that_takes_nothing_or_has_gone_is_told_apart(void **state)
{
    (void)state;
    static const uint8_t data[1 << 21];
    int ends[2];
    struct channel writer;
    struct error err;
    assert_int_equal(pipe(ends), 0);
    assert_ok(channel_adopt(&writer, ends[1], "reader", &err));
    assert_int_equal(channel_write(&writer, data, sizeof data, 0.01, &err), STATUS_TIMEOUT);
    close(ends[0]);
    assert_int_equal(channel_write(&writer, data, 1, PATIENCE, &err), STATUS_END);
    channel_close(&writer);
}
#endif

static void all_output_comes_in_order_before_the_end(void **state)
{
    (void)state;
    struct buffer output = {0};
    struct buffer expected = {0};
    struct error err;
    for (int i = 1; i <= LINE_COUNT; i++)
        buffer_printf(&expected, "%d\n", i);
    assert_ok(
        process_run((const char *[]){self, "count", NULL}, PATIENCE, expected.size, &output, &err));
    assert_string_equal(buffer_text(&output), buffer_text(&expected));
    buffer_free(&output);
    buffer_free(&expected);
}

int main(int argc, char **argv)
{
    self = argv[0];
    if (argc > 1)
        return act_as_child(argv[1], argv + 2);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_is_collected_and_words_stay_whole),
        cmocka_unit_test(each_failure_names_its_cause),
        cmocka_unit_test(a_pipe_that_is_opened_again_and_again_reads_as_one),
#ifndef _WIN32
        cmocka_unit_test(a_pseudo_terminal_passes_every_byte_both_ways),
        cmocka_unit_test(a_reader_that_takes_nothing_or_has_gone_is_told_apart),
#endif
        cmocka_unit_test(all_output_comes_in_order_before_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
