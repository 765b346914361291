#include "model/timeline/layout.h"

#include "lib/intern.h"

void layout_add_application(struct layout *layout, const char *name)
{
	vec_push(&layout->applications, (struct layout_group){ .name = name });
}

void layout_add_task(struct layout *layout, const char *name, u32 node)
{
	vec_last(&layout->applications)->members++;
	vec_push(&layout->tasks, (struct layout_task){ .name = name,
						       .application = layout->applications.n,
						       .node = node });
}

u32 layout_add_row(struct layout *layout, const char *name, u32 cpu)
{
	struct row row = {
		.name = name,
		.task_name = vec_last(&layout->tasks)->name,
		.cpu = cpu,
		.application = layout->applications.n,
		.task = vec_last(&layout->applications)->members,
		.thread = ++vec_last(&layout->tasks)->rows,
	};

	vec_last(&layout->applications)->rows++;
	vec_push(&layout->rows, row);
	return layout->rows.n;
}

size_t layout_rows(const struct layout *layout, unsigned applications)
{
	size_t rows = 0;

	for (size_t i = 0; i < layout->applications.n; i++)
		if (applications & BIT(i + 1))
			rows += layout->applications.at[i].rows;
	return rows;
}

size_t layout_cpus(const struct layout *layout)
{
	return layout_rows(layout, BIT(APPLICATION_CPUS));
}

const char *layout_short_name(const struct row *row)
{
	const char *last = strrchr(row->name, '(');
	bool has_details = row->cpu && last && ends_with(last, ")");

	return has_details ? intern_n(row->name, last - 1 - row->name) : intern(row->name);
}

void layout_free(struct layout *layout)
{
	vec_free(&layout->nodes);
	vec_free(&layout->applications);
	vec_free(&layout->tasks);
	vec_free(&layout->rows);
}
