/* Decodes a stream in which escapes and ends of frames are rare, as only a profile can tell. */
#include <stdint.h>

enum {
    ESCAPE = 0x7d,
    FRAME_END = 0x7e,
    STREAM_SIZE = 2000,
};

struct decoder {
    uint32_t sum;
    uint32_t length;
    uint32_t escaped;
};

uint8_t stream[STREAM_SIZE];
volatile uint32_t frames, longest, shortest, errors, last_sum, last_length;

void take(struct decoder *decoder, uint8_t byte)
{
    if (byte == FRAME_END) {
        errors += decoder->escaped;
        longest = decoder->length > longest ? decoder->length : longest;
        shortest = decoder->length < shortest ? decoder->length : shortest;
        errors += decoder->sum == last_sum && decoder->length != last_length;
        last_sum = decoder->sum;
        last_length = decoder->length;
        frames++;
        *decoder = (struct decoder){0};
    } else if (byte == ESCAPE) {
        errors += decoder->escaped;
        decoder->escaped = 1;
    } else {
        decoder->sum = decoder->sum * 31 + (byte ^ decoder->escaped << 5);
        decoder->escaped = 0;
        decoder->length++;
    }
}

int main(void)
{
    struct decoder decoder = {0};
    for (unsigned i = 0; i < STREAM_SIZE; i++)
        stream[i] = (uint8_t)(i * 7);
    for (int round = 0; round < 20; round++)
        for (unsigned i = 0; i < STREAM_SIZE; i++)
            take(&decoder, stream[i]);
    take(&decoder, FRAME_END);
    return 0;
}
