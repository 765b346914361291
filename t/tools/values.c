/* Prints the value that a track without LABELS() gives each argument, and then its labels. */
#include <stdio.h>

#include "lib/context.h"
#include "lib/intern.h"
#include "model/timeline/track.h"

int main(int argc, char **argv)
{
	struct context context;

	context_init(&context, "values", stderr);
	context_enter(&context);

	struct track *track = track_new((struct track_spec){ 0 });

	for (int i = 1; i < argc; i++)
		printf("%llu\n", track_value(track, intern(argv[i])));
	vec_each(label, &track->labels)
		printf("%llu %s\n", label->value, label->text);
	track_free(track);
	context_free(&context);
	return 0;
}
