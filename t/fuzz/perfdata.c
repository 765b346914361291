/* A perf.data, from its header to the trace and the text. */
#include "t/fuzz/convert.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	convert(bytes_at(data, size));
	return 0;
}
