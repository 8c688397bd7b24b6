#include "decode/stream/frames/translation.h"

#include "base/text.h"
#include "base/vector.h"

#include <string.h>

enum {
    NUL = 0x00,
    BACKSPACE = 0x08,
    LF = 0x0a,
    CR = 0x0d,
    XON = 0x11,
    XOFF = 0x13,
    TELNET_IAC = 0xff,
    /* With fewer frames lost, bytes are missing from a stream by chance too often to tell of it. */
    SUSPICIOUS_FRAMES = 4,
};

static const struct {
    const char *words;
    struct byte_loss loss;
} translations[TRANSLATION_COUNT] = {
    [TRANSLATION_LF_TO_CRLF] = {"turns LF into CR LF"},
    [TRANSLATION_LF_TO_CRCRLF] = {"turns LF into CR LF, twice over"},
    [TRANSLATION_CR_TO_CRLF] = {"turns CR into CR LF"},
    [TRANSLATION_TELNET] = {"escapes bytes as telnet does"},
    [TRANSLATION_CR_TO_LF] = {"turns CR into LF", {{CR}, 1, LF}},
    [TRANSLATION_LF_TO_CR] = {"turns LF into CR", {{LF}, 1, CR}},
    [TRANSLATION_CR_STRIPPED] = {"strips CR", {{CR}, 1, -1}},
    [TRANSLATION_FLOW_CONTROL] = {"strips XON and XOFF (0x11 and 0x13)", {{XON, XOFF}, 2, -1}},
    [TRANSLATION_LINE_EDITING] = {"strips backspaces (0x08)", {{BACKSPACE}, 1, -1}},
};

static const struct {
    enum translation translation;
    uint8_t byte;
    uint8_t becomes[TRANSLATION_MOST_BYTES];
    size_t size;
} expansions[] = {
    {TRANSLATION_LF_TO_CRLF, LF, {CR, LF}, 2},
    {TRANSLATION_LF_TO_CRCRLF, LF, {CR, CR, LF}, 3},
    {TRANSLATION_CR_TO_CRLF, CR, {CR, LF}, 2},
    {TRANSLATION_TELNET, CR, {CR, NUL}, 2},
    {TRANSLATION_TELNET, TELNET_IAC, {TELNET_IAC, TELNET_IAC}, 2},
};

static const char remedy[] = "make the path raw: no newline translation and no software flow "
                             "control, in the firmware's driver or in the terminal";

/* Gives how many of the bytes stand for one, and that in `*byte`. */
static size_t take_byte(enum translation translation, const uint8_t *data, size_t size,
                        uint8_t *byte)
{
    for (size_t i = 0; i < ARRAY_COUNT(expansions); i++) {
        if (expansions[i].translation == translation && expansions[i].size <= size &&
            memcmp(data, expansions[i].becomes, expansions[i].size) == 0) {
            *byte = expansions[i].byte;
            return expansions[i].size;
        }
    }
    *byte = data[0];
    return 1;
}

size_t translation_undo(enum translation translation, const uint8_t *data, size_t data_size,
                        uint8_t *restored, size_t *size)
{
    size_t used = 0, made = 0;
    while (made < *size && used < data_size)
        used += take_byte(translation, data + used, data_size - used, &restored[made++]);
    *size = made;
    return used;
}

const struct byte_loss *translation_loss(enum translation translation)
{
    return &translations[translation].loss;
}

bool translation_is_possible(const struct translation_evidence *evidence,
                             enum translation translation)
{
    const struct byte_loss *loss = translation_loss(translation);
    return !evidence->seen[loss->lost[0]] && !evidence->seen[loss->lost[loss->count - 1]];
}

/* The one with the most repairs, of those that the rest of the stream bears out. */
static enum translation best_proven(const struct translation_evidence *evidence)
{
    enum translation best = TRANSLATION_COUNT;
    uint64_t most = 0;
    for (enum translation each = 0; each < TRANSLATION_COUNT; each++) {
        if (evidence->repairs[each] > most &&
            (each < TRANSLATION_FIRST_LOSSY || translation_is_possible(evidence, each))) {
            best = each;
            most = evidence->repairs[each];
        }
    }
    return best;
}

static bool explain_suspicion(const struct translation_evidence *evidence, struct error *text)
{
    bool any = false;
    error_write(text, "frames were lost, and some byte values never came, as when something on "
                      "the way");
    for (enum translation each = TRANSLATION_FIRST_LOSSY; each < TRANSLATION_COUNT; each++) {
        if (translation_is_possible(evidence, each)) {
            error_append(text, "%s %s", any ? " or" : "", translations[each].words);
            any = true;
        }
    }
    error_append(text,
                 "; if so, the loss depends on the code's address, and the shares are biased; %s",
                 remedy);
    return any;
}

bool translation_explain(const struct translation_evidence *evidence, uint64_t lost_frames,
                         struct error *text)
{
    enum translation proven = best_proven(evidence);
    if (proven == TRANSLATION_COUNT)
        return lost_frames >= SUSPICIOUS_FRAMES && explain_suspicion(evidence, text);
    error_write(text, "something on the stream's way %s", translations[proven].words);
    if (proven >= TRANSLATION_FIRST_LOSSY && lost_frames)
        error_append(text,
                     ", which destroyed %s of its frames; that depends on the code's address, so "
                     "the shares are biased, and whole functions may be missing",
                     text_count(lost_frames).text);
    else
        error_append(text, "; that was undone in %s of its frames, each proved by its check",
                     text_count(evidence->repairs[proven]).text);
    error_append(text, "; %s", remedy);
    return true;
}
