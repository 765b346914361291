#include "report/output/formats.h"

#include "report/output/html/html.h"
#include "report/output/paraver/paraver.h"
#include "report/output/perfetto/perfetto.h"

static const struct output_format formats[] = {
	{ ".prv", prv_open, prv_advice },
	{ ".prv.gz", prv_open, prv_advice },
	{ ".json", perfetto_open, perfetto_advice, .takes_annotations = true },
	{ ".json.gz", perfetto_open, perfetto_advice, .takes_annotations = true },
	{ ".html", html_open, html_advice, .looks_ahead = true },
};

const struct output_format *output_format_of(const char *path)
{
	for (const struct output_format *format = formats; format < formats + COUNT(formats);
	     format++)
		if (ends_with(path, format->suffix) &&
		    strlen(base_name(path)) > strlen(format->suffix))
			return format;
	return NULL;
}

void output_formats_print(buffer *out)
{
	for (size_t i = 0; i < COUNT(formats); i++)
		buffer_printf(out, "%s%s",
			      !i		       ? ""
			      : i + 1 < COUNT(formats) ? ", "
						       : " or ",
			      formats[i].suffix);
}
