#pragma once

#include "lib/mem.h"

/* Appends bytes in the Base64 of RFC 4648, without the padding at the end. */
void buffer_add_base64(buffer *out, const void *data, size_t size);
