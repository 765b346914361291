/* A GPU log, from its JSON to the trace and the text. */
#include "t/fuzz/convert.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size && *data == '{')
		convert(bytes_at(data, size));
	return 0;
}
