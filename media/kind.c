#include "media/kind.h"

#include "core/arith.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* How a file starts; '?' stands for any byte. */
typedef struct signature {
    const char *bytes;
    size_t size;
    const char *reader;
} signature;

#define SIGNATURE(bytes, reader)         \
    {                                    \
        bytes, sizeof(bytes) - 1, reader \
    }

static const signature stills[] = {
    SIGNATURE("\xff\xd8\xff", "jpeg_pipe"),
    SIGNATURE("\x89PNG", "png_pipe"),
    SIGNATURE("BM????\0\0\0\0", "bmp_pipe"),
    SIGNATURE("RIFF????WEBP", "webp_pipe"),
    SIGNATURE("II*\0", "tiff_pipe"),
    SIGNATURE("MM\0*", "tiff_pipe"),
    SIGNATURE("P1", "pbm_pipe"),
    SIGNATURE("P2", "pgm_pipe"),
    SIGNATURE("P3", "ppm_pipe"),
    SIGNATURE("P4", "pbm_pipe"),
    SIGNATURE("P5", "pgm_pipe"),
    SIGNATURE("P6", "ppm_pipe"),
    SIGNATURE("P7", "pam_pipe"),
    SIGNATURE("\x59\xa6\x6a\x95", "sunrast_pipe"),
    SIGNATURE("\0\0\0\x0cjP  ", "j2k_pipe"),
    SIGNATURE("\0\0\0\x0cJXL ", "jpegxl_pipe"),
    SIGNATURE("\xff\x0a", "jpegxl_pipe"),
    SIGNATURE("????ftypavif", "mov"),
    SIGNATURE("????ftypheic", "mov"),
    SIGNATURE("????ftypmif1", "mov"),
    SIGNATURE("GIF8", "gif"),
};

static const signature videos[] = {
    SIGNATURE("????ftyp", "mov"),
    SIGNATURE("\x1a\x45\xdf\xa3", "matroska"),
    SIGNATURE("RIFF????AVI ", "avi"),
};

static const char *find_reader(const signature *table, size_t count, const uint8_t *start,
                               size_t size)
{
    for (const signature *entry = table; entry < table + count; entry++) {
        size_t same = 0;
        while (same < entry->size && same < size &&
               (entry->bytes[same] == '?' || (uint8_t)entry->bytes[same] == start[same]))
            same++;
        if (same == entry->size) return entry->reader;
    }
    return NULL;
}

const char *fv_still_reader(const uint8_t *start, size_t size)
{
    return find_reader(stills, FV_COUNT_OF(stills), start, size);
}

bool fv_has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path, '.');
    if (!dot) return false;
    for (const char *word = extensions; *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        if (strlen(dot + 1) == length && !strncasecmp(dot + 1, word, length)) return true;
        word += length;
    }
    return false;
}

fv_media_kind fv_extension_kind(const char *path)
{
    if (fv_has_extension(path, "jpg jpeg jpe jfif png bmp dib webp tif tiff pbm pgm ppm pnm pam sr "
                               "ras jp2 jxl avif heic heif"))
        return FV_MEDIA_PICTURE;
    if (fv_has_extension(path, "mp4 m4v mov mkv webm avi gif mpg mpeg ts mts m2ts wmv flv 3gp ogv "
                               "y4m mjpg mjpeg"))
        return FV_MEDIA_VIDEO;
    return FV_MEDIA_OTHER;
}

static fv_media_kind file_kind(const char *path)
{
    uint8_t start[16];
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = descriptor < 0 ? 0 : read(descriptor, start, sizeof start);
    if (descriptor >= 0) close(descriptor);
    if (size <= 0) return FV_MEDIA_PICTURE;
    const char *reader = fv_still_reader(start, (size_t)size);
    /* A GIF may move, and Motion JPEG starts like a still. */
    if (reader && (!strcmp(reader, "gif") || fv_has_extension(path, "mjpg mjpeg")))
        return FV_MEDIA_VIDEO;
    if (reader) return FV_MEDIA_PICTURE;
    if (find_reader(videos, FV_COUNT_OF(videos), start, (size_t)size)) return FV_MEDIA_VIDEO;
    return fv_extension_kind(path) == FV_MEDIA_PICTURE ? FV_MEDIA_PICTURE : FV_MEDIA_VIDEO;
}

static bool is_url(const char *input)
{
    const size_t scheme =
        strspn(input, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
    return scheme && !strncmp(input + scheme, "://", 3);
}

fv_media_kind fv_input_kind(const char *input)
{
    if (!strncmp(input, "/dev/video", 10)) return FV_MEDIA_CAMERA;
    struct stat about;
    if (!stat(input, &about)) {
        if (S_ISDIR(about.st_mode)) return FV_MEDIA_FOLDER;
        /* Looking into a pipe would take bytes from its reader. */
        return S_ISREG(about.st_mode) ? file_kind(input) : FV_MEDIA_VIDEO;
    }
    if (!strncmp(input, "camera:", 7)) return FV_MEDIA_CAMERA;
    return is_url(input) ? FV_MEDIA_STREAM : FV_MEDIA_PICTURE;
}

void fv_input_name(const char *input, char *name, size_t capacity)
{
    const char *user = is_url(input) ? strstr(input, "://") + 3 : "";
    const char *at = memrchr(user, '@', strcspn(user, "/"));
    const char *colon = at ? memchr(user, ':', (size_t)(at - user)) : NULL;
    if (colon)
        snprintf(name, capacity, "%.*s%s", (int)(colon - input), input, at);
    else
        snprintf(name, capacity, "%s", input);
}
