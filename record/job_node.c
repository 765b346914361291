#include "record/job_node.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/sys.h"
#include "record/job_link.h"
#include "record/spawn.h"

/* With a rank that has yet to come, once the others are gone. */
#define PATIENCE_NS (2 * NS_PER_S)
/* Within which a signal to a whole job reaches each rank. */
#define ECHO_NS NS_PER_S
#define MESSAGE_SIZE 16384

static void watch_link(struct job_node *node, int fd)
{
	epoll_ctl(node->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
}

static void replace_stdio(void)
{
	int null = open("/dev/null", O_RDWR), log = memfd_create("pt-record's messages", 0);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(log < 0 ? null : log, STDERR_FILENO);
}

void job_node_open(struct job_node *node, int listener, u32 local_size)
{
	struct rlimit files;

	setsid();
	leave_binding();
	replace_stdio();
	close_others(listener);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	*node = (struct job_node){ epoll_create1(EPOLL_CLOEXEC), listener, local_size, .last = -1,
				   .empty_since = U64_MAX };
	watch_link(node, listener);
}

static void hand_messages(struct job_node *node, int link)
{
	char text[MESSAGE_SIZE];

	for (ssize_t size; (size = pread(STDERR_FILENO, text, sizeof(text) - 1, node->told)) > 0;) {
		text[size] = '\0';
		if (!link_send(link, LINK_MESSAGE, text))
			return;
		node->told += size;
	}
}

static void dismiss(int link, bool failed)
{
	link_send(link, failed ? LINK_FAILED : LINK_DONE, "");
	close(link);
}

static void admit(struct job_node *node)
{
	for (int link; (link = link_accept(node->listener)) >= 0;) {
		vec_push(&node->links, link);
		watch_link(node, link);
	}
}

static void join(struct job_node *node, int link, const char *text, struct taping *taping,
		 const strings *environment)
{
	char *rank;
	s32 pid = (s32)strtol(text, &rank, 10);

	node->joined++;
	taping_add_program(taping, pid, (s32)strtol(rank, NULL, 10));
	hand_messages(node, link);
	vec_each(variable, environment)
		link_send(link, LINK_VARIABLE, *variable);
	link_send(link, LINK_DONE, "");
}

static void part(struct job_node *node, int link, bool waits)
{
	epoll_ctl(node->events, EPOLL_CTL_DEL, link, NULL);
	for (size_t i = 0; i < node->links.n; i++)
		if (node->links.at[i] == link)
			node->links.at[i] = node->links.at[--node->links.n];
	node->empty_since = clock_ns(CLOCK_MONOTONIC);
	if (waits && !node->links.n) {
		dismiss(node->last, false);
		node->last = link;
	} else {
		dismiss(link, false);
	}
}

static int unless_echo(struct job_node *node, int signal, struct heard_signal heard)
{
	struct heard_signal *last = &node->heard[signal == SIGUSR2];

	if (last->at && last->link != heard.link && heard.at < last->at + ECHO_NS)
		return 0;
	*last = heard;
	return signal;
}

static int hear_signal(struct job_node *node, int link, const char *text)
{
	char *time;
	int signal = (int)strtol(text, &time, 10);

	return unless_echo(node, signal, (struct heard_signal){ link, strtoull(time, NULL, 10) });
}

int job_node_own_signal(struct job_node *node, int signal)
{
	return unless_echo(node, signal, (struct heard_signal){ -1, clock_ns(CLOCK_MONOTONIC) });
}

int job_node_serve(struct job_node *node, struct taping *taping, const strings *environment)
{
	struct epoll_event ready;
	int signal = 0;

	while (!signal && epoll_wait(node->events, &ready, 1, 0) > 0) {
		char *text;

		if (ready.data.fd == node->listener) {
			admit(node);
			continue;
		}

		enum link_word word = link_receive(ready.data.fd, &text);

		if (word == LINK_JOIN)
			join(node, ready.data.fd, text, taping, environment);
		else if (word == LINK_SIGNAL)
			signal = hear_signal(node, ready.data.fd, text);
		else
			part(node, ready.data.fd, word == LINK_LEAVE);
		free(text);
	}
	if (node->links.n) {
		hand_messages(node, node->links.at[0]);
		dismiss(node->last, false);
		node->last = -1;
	}
	return signal;
}

bool job_node_is_over(const struct job_node *node)
{
	if (node->links.n || node->empty_since == U64_MAX)
		return false;
	return (node->expected && node->joined >= node->expected) ||
	       clock_ns(CLOCK_MONOTONIC) - node->empty_since >= PATIENCE_NS;
}

void job_node_close(struct job_node *node, bool failed)
{
	off_t told = node->told;

	/* After a good recording, latecomers find the socket closed, and start anew. */
	if (failed && !node->joined)
		admit(node);
	close(node->listener);
	if (node->last >= 0)
		vec_push(&node->links, node->last);
	vec_each(link, &node->links) {
		/* A launcher may kill all ranks at the first that fails, so each gets the cause. */
		if (failed)
			node->told = told;
		hand_messages(node, *link);
		dismiss(*link, failed);
	}
	vec_free(&node->links);
	close(node->events);
}
