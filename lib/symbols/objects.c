#include "lib/symbols/objects.h"

#include "lib/intern.h"

void objects_expect(struct objects *objects, const char *path, const struct build_id *id)
{
	struct build_id *copy =
		map_ptr(&objects->expected_ids, (uintptr_t)path) ?: NEW(struct build_id);

	*copy = *id;
	map_put_ptr(&objects->expected_ids, (uintptr_t)path, copy);
}

/* perf names a symbol after the brackets, and gives its address in place of an offset. */
void objects_note_kernel(struct objects *objects, const struct code_map *map)
{
	if (!streq(map->path, KERNEL_OBJECT "_text"))
		return;
	objects->search.kernel_text = map->where.offset;
	if (map->build_id.size)
		objects_expect(objects, intern(KERNEL_OBJECT), &map->build_id);
}

struct object *objects_get(struct objects *objects, const char *path, const struct build_id *id)
{
	struct object *first = map_ptr(&objects->by_path, (uintptr_t)path), *object;

	if (!id->size)
		id = map_ptr(&objects->expected_ids, (uintptr_t)path) ?: id;
	for (object = first; object; object = object->next)
		if (build_id_fits(id, &object->build_id))
			return object;
	object = object_new(path, *id, &objects->search);
	object->next = first;
	map_put_ptr(&objects->by_path, (uintptr_t)path, object);
	vec_push(&objects->all, object);
	return object;
}

static bool is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon",	 "/dev/zero", "/anon_hugepage", "/SYSV",
					      "/memfd:", "[anon",     "[heap]",		"[stack" };

	for (size_t i = 0; i < COUNT(starts); i++)
		if (skip_prefix(path, starts[i]))
			return true;
	return false;
}

struct object *objects_jit(struct objects *objects, s32 pid)
{
	struct object *object =
		objects_get(objects, intern_format(JIT_MAP, pid), &(struct build_id){ 0 });

	object->jit_pid = object->jit_pid ?: pid;
	return object;
}

struct object *objects_mapped(struct objects *objects, const struct code_map *map, s32 pid)
{
	/* A 32-bit program has other code there than ours. */
	bool is_narrow = streq(map->path, VDSO_OBJECT) && code_map_is_narrow(map);

	if (is_anonymous(map->path))
		return objects_jit(objects, pid);
	return objects_get(objects, is_narrow ? intern("[vdso32]") : map->path, &map->build_id);
}

struct object *objects_kernel(struct objects *objects)
{
	if (unlikely(!objects->kernel))
		objects->kernel =
			objects_get(objects, intern(KERNEL_OBJECT), &(struct build_id){ 0 });
	return objects->kernel;
}

void objects_free(struct objects *objects)
{
	vec_each(object, &objects->all)
		object_free(*object);
	vec_free(&objects->all);
	map_free(&objects->by_path);
	map_free_all(&objects->expected_ids);
}

struct abi abi_of(const char *arch)
{
	if (arch && streq(arch, "x86_64"))
		return ABI_X86_64;
	return arch && streq(arch, "aarch64") ? ABI_AARCH64 : (struct abi){ 0 };
}
