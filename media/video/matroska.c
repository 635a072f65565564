#include "media/video/matroska.h"

#include "media/picture/picture.h"

#include <math.h>
#include <string.h>

enum {
    EBML = 0x1a45dfa3,
    DOC_TYPE = 0x4282,
    SEGMENT = 0x18538067,
    INFO = 0x1549a966,
    TIMESTAMP_SCALE = 0x2ad7b1,
    TRACKS = 0x1654ae6b,
    TRACK_ENTRY = 0xae,
    TRACK_NUMBER = 0xd7,
    TRACK_TYPE = 0x83,
    CODEC_ID = 0x86,
    DEFAULT_DURATION = 0x23e383,
    VIDEO = 0xe0,
    PIXEL_WIDTH = 0xb0,
    PIXEL_HEIGHT = 0xba,
    FOURCC = 0x2eb524,
    CLUSTER = 0x1f43b675,
    TIMESTAMP = 0xe7,
    SIMPLE_BLOCK = 0xa3,
};

typedef struct header {
    uint8_t bytes[256];
    size_t size;
} header;

static void put_big_endian(uint8_t *bytes, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(value >> 8 * (size - 1 - i));
}

/* Starts an element whose size is unknown, and gives where its content starts. */
static size_t begin(header *h, uint32_t id)
{
    size_t id_size = 4;
    while (!(id >> 8 * (id_size - 1))) id_size--;
    put_big_endian(h->bytes + h->size, id, id_size);
    put_big_endian(h->bytes + h->size + id_size, UINT64_MAX >> 7, 8);
    return h->size += id_size + 8;
}

/* Fills in its size, with `more` bytes that follow the header. */
static void end(header *h, size_t content, size_t more)
{
    put_big_endian(h->bytes + content - 7, h->size - content + more, 7);
}

static size_t put_bytes(header *h, uint32_t id, const void *bytes, size_t size)
{
    const size_t content = begin(h, id);
    memcpy(h->bytes + content, bytes, size);
    h->size += size;
    end(h, content, 0);
    return content;
}

static void put_number(header *h, uint32_t id, int64_t number)
{
    uint8_t bytes[8];
    put_big_endian(bytes, (uint64_t)number, sizeof bytes);
    put_bytes(h, id, bytes, sizeof bytes);
}

bool fv_matroska_start(fv_ffmpeg *child, int32_t width, int32_t height, double rate)
{
    header h = {0};
    const size_t ebml = begin(&h, EBML);
    put_bytes(&h, DOC_TYPE, "matroska", 8);
    end(&h, ebml, 0);
    begin(&h, SEGMENT);
    const size_t info = begin(&h, INFO);
    put_number(&h, TIMESTAMP_SCALE, 1000); /* nanoseconds */
    end(&h, info, 0);
    const size_t tracks = begin(&h, TRACKS), track = begin(&h, TRACK_ENTRY);
    put_number(&h, TRACK_NUMBER, 1);
    put_number(&h, TRACK_TYPE, 1);
    put_bytes(&h, CODEC_ID, "V_UNCOMPRESSED", 14);
    put_number(&h, DEFAULT_DURATION, llround(1e9 / rate));
    const size_t video = begin(&h, VIDEO);
    put_number(&h, PIXEL_WIDTH, width);
    put_number(&h, PIXEL_HEIGHT, height);
    put_bytes(&h, FOURCC, "BGR", 4);
    end(&h, video, 0);
    end(&h, track, 0);
    end(&h, tracks, 0);
    return fv_ffmpeg_write(child, h.bytes, h.size);
}

bool fv_matroska_add(fv_ffmpeg *child, const fv_picture *picture, double seconds)
{
    const size_t size = (size_t)(picture->image.height * picture->image.row_strides[0]);
    header h = {0};
    const size_t cluster = begin(&h, CLUSTER);
    put_number(&h, TIMESTAMP, llround(seconds * 1e6));
    /* Track 1, at the cluster's time, a key frame. */
    const size_t block = put_bytes(&h, SIMPLE_BLOCK, "\x81\0\0\x80", 4);
    end(&h, block, size);
    end(&h, cluster, size);
    return fv_ffmpeg_write(child, h.bytes, h.size) && fv_ffmpeg_write(child, picture->pixels, size);
}
