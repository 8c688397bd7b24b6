/* Draws pictures, and takes each through the JPEG and PNG codecs of Debian's libstb-dev. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <stb_image.h>
#include <stb_image_write.h>

#ifndef ROUNDS
#define ROUNDS 10
#endif

enum {
    SIDE = 32,
    CHANNELS = 3,
    QUALITY = 85,
};

static uint8_t picture[SIDE * SIDE * CHANNELS];
static uint8_t file[4 * sizeof picture];
static int file_size;

static void draw(unsigned round)
{
    for (unsigned i = 0; i < sizeof picture; i++) {
        unsigned x = i / CHANNELS % SIDE;
        unsigned y = i / CHANNELS / SIDE;
        picture[i] = (uint8_t)((x * x + y * y) / (i % CHANNELS + 2) + (x ^ y ^ round) % 4 * 9);
    }
}

static void append(void *context, void *data, int size)
{
    (void)context;
    memcpy(file + file_size, data, (size_t)size);
    file_size += size;
}

static int read_back(void)
{
    int width;
    int height;
    uint8_t *pixels = stbi_load_from_memory(file, file_size, &width, &height, NULL, CHANNELS);
    int size = file_size;
    file_size = 0;
    if (!pixels)
        return 0;
    memcpy(picture, pixels, sizeof picture);
    stbi_image_free(pixels);
    return size;
}

int main(void)
{
    int total = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        draw(round);
        stbi_write_jpg_to_func(append, NULL, SIDE, SIDE, CHANNELS, picture, QUALITY);
        int jpeg = read_back();
        stbi_write_png_to_func(append, NULL, SIDE, SIDE, CHANNELS, picture, 0);
        int png = read_back();
        if (!jpeg || !png)
            return 1;
        total += jpeg + png;
    }
    printf("%d rounds, %d bytes\n", ROUNDS, total);
    return 0;
}
