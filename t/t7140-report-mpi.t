# pt-report-mpi gives pt-report's bytes on any number of processes, and fails as a whole.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Cluster;
use Ptprv::Job;
use Ptprv::Mpi;
use Ptprv::Test;

plan skip_all => 'neither MPICH nor Open MPI is installed' if !mpis();

# MPI keeps its own memory to the end.
local $ENV{ASAN_OPTIONS} = 'detect_leaks=0:verify_asan_link_order=0';

my @PROGRAM = built('bin/pt-report-mpi');
my @OUTPUTS = qw(out.prv zip.prv.gz out.pftrace);
my @mixed = mixed_job();
my @long = map { Ptprv::Cluster->working($_, cpus => 4, turns => 32, repeats => 16)->save("long$_.data") } 0 .. 5;

# Notes which inputs a process opens, and lets its writes fail as $FAULT says. The folder nfs has no unnamed files.
spew('watch.c', <<~'C');
	#define _GNU_SOURCE
	#include <errno.h>
	#include <fcntl.h>
	#include <signal.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <string.h>
	#include <sys/syscall.h>
	#include <unistd.h>
	static int shared = -1;
	static char input[4096];
	int opens(const char *path, int flags, int mode) __asm__("open");
	int opens(const char *path, int flags, int mode)
	{
		if (!strcmp(path, "nfs/."))
			return errno = EOPNOTSUPP, -1;
		int fd = syscall(SYS_openat, AT_FDCWD, path, flags, mode);
		if (strlen(path) > 5 && !strcmp(path + strlen(path) - 5, ".data"))
			dprintf(1, "%d opens %s\n", getpid(), strcpy(input, path));
		shared = !strncmp(path, ".ptprv-", 7) && (flags & O_WRONLY) ? fd : shared;
		return fd;
	}
	ssize_t pwrite(int fd, const void *data, size_t size, off_t place)
	{
		if (getenv("FAULT") && !strcmp(getenv("FAULT"), "cut"))
			truncate(input, 4096);
		if (fd != shared || !getenv("FAULT"))
			return syscall(SYS_pwrite64, fd, data, size, place);
		if (!strcmp(getenv("FAULT"), "kill"))
			raise(SIGKILL);
		errno = ENOSPC;
		return -1;
	}
	C
run(qw(cc -shared -fPIC -o watch.so watch.c))->{status} == 0 or BAIL_OUT('cannot compile watch.c');

sub results ($command, @args) {
	unlink @OUTPUTS;
	my $result = run(@$command, @args, '--summary=json', map { (-o => $_) } @OUTPUTS);
	return [$result->@{qw(status out err)}, run('md5sum', @OUTPUTS, qw(out.pcf out.row))->{out}];
}

sub watched ($mpi, $ranks, $fault, @args) {
	return run(mpirun($mpi, $ranks, 'env', 'LD_PRELOAD=./watch.so', $fault ? "FAULT=$fault" : (), @PROGRAM, @args));
}

sub leftovers () { return [grep { !/^\.log/ } glob '.[a-z]* failed*'] }

my @jobs = map { [$_, results([built('bin/pt-report')], @$_)] } [@mixed, qw(--critical-path --cpu 1)], \@long;
is($_->[1][0], 0, 'pt-report converts a job') for @jobs;
is_deeply(results(\@PROGRAM, @long), $jobs[1][1], 'so does pt-report-mpi without a launcher');

report(@long, qw(-q -o alone.prv));
for my $mpi (mpis()) {
	subtest $mpi => sub {
		is_deeply(results([mpirun($mpi, 8, @PROGRAM)], @{ $jobs[0][0] }), $jobs[0][1], 'more processes than nodes');
		is_deeply(results([mpirun($mpi, 2, @PROGRAM, '-j2')], @long), $jobs[1][1], 'fewer, with threads');

		run(mpirun($mpi, 5, @PROGRAM, @long, qw(-q -o quiet.prv)));
		is(run(qw(cmp quiet.prv alone.prv))->{status}, 0, 'with a root that only writes its share');
		like(run(mpirun($mpi, 2, @PROGRAM, $long[0], qw(-o one.prv)))->{err}, qr/only one of the 2 processes .*one node\n.*wrote/,
			'one node is not shared out');

		my (%readers, %nodes);
		for (split /\n/, watched($mpi, 3, undef, @long, qw(-o out.prv))->{out}) {
			my ($pid, $path) = /^(\d+) opens (.*)/ or next;
			$readers{$path}{$pid} = $nodes{$pid}{$path} = 1;
		}
		is_deeply([map { scalar keys %$_ } @readers{@long}, values %nodes], [(1) x 6, (2) x 3], 'each reads only its own nodes');

		like(run(mpirun($mpi, 1, @PROGRAM, @long, qw(: -np 1 env PTPRV_MPI_LIBRARY=./none.so), @PROGRAM))->{err},
			qr/cannot load the library for MPI on \S+: .*none\.so/, 'one process without the library ends the job');

		my $twice = run(mpirun($mpi, 5, @PROGRAM, @long, spew('twin.data', slurp($long[3])), qw(-o failed.prv)));
		is_deeply([$twice->{status}, scalar(() = $twice->{err} =~ /^pt-report: long3\.data and twin\.data/mg)], [1, 1],
			"one process's error is the job's, and is said once");
		fails_with(watched($mpi, 3, 'full', @long, qw(-o failed.prv)), 1, qr/^pt-report: cannot write failed\.prv: No space/m,
			"so is one's full disk");
		is_deeply(leftovers(), [], 'nothing is left');
		ok(watched($mpi, 3, 'kill', @long, qw(-o failed.prv))->{status}, 'a process that is killed as it writes ends the job');
		wait_until(sub { !grep { /^\.ptprv-/ } @{ leftovers() } });
		is_deeply(leftovers(), [], 'and nothing is left');

		mkdir 'nfs';
		for my $rank (0, 1) {
			my @command = (@PROGRAM, map({ spew("cut$_.data", slurp($long[$_])) } 0, 1), qw(-q -o nfs/a.prv -o nfs/a.pftrace));
			my @ranks = map { ['env', 'LD_PRELOAD=./watch.so', $_ == $rank ? 'FAULT=cut' : (), @command] } 0, 1;
			my ($launcher, @rest) = mpirun($mpi, 1, $ranks[0]->@*, qw(: -np 1), $ranks[1]->@*);
			# With this option, as under srun, the end of one process does not end the others.
			fails_with(run($launcher, $mpi eq 'mpich' ? '-disable-auto-cleanup' : (), @rest), 1,
				qr/cut\d\.data was cut short/, "an input that vanishes under process $rank ends the job");
			wait_until(sub { !@{ [glob 'nfs/.[a-z]* nfs/*'] } });
			is_deeply([glob 'nfs/.[a-z]* nfs/*'], [], 'and no hidden file stays');
		}
	};
}

subtest 'a launcher of another MPI' => sub {
	plan skip_all => 'MPICH is not installed' if !grep { $_ eq 'mpich' } mpis();
	fails_with(run({ env => { SLURM_PROCID => 0, SLURM_STEP_NUM_TASKS => 4 } }, @PROGRAM, @long), 1,
		qr/has started 4 processes, but the MPI of \S+ finds 1\n.*--mpi=pmi2/, 'is noticed');
	fails_with(run({ env => { PTPRV_MPI_LIBRARY => './none.so' } }, @PROGRAM, @long), 1,
		qr/cannot load the library for MPI on \S+: .*none\.so/, 'and so is a missing library');
};

subtest 'pt-report under a launcher' => sub {
	my $as_rank = sub ($rank, @inputs) {
		return run({ env => { PMI_RANK => $rank, PMI_SIZE => 4 } }, built('bin/pt-report'), @inputs, qw(-q -o own.prv))->{err};
	};
	like($as_rank->(1, @long), qr/converts all of its inputs\n.*run pt-report-mpi/, 'names the parallel tool');
	unlike($as_rank->($_, @long), qr/pt-report-mpi/, "but not on rank $_ too") for 0, 2;
	unlike($as_rank->(1, $long[0]), qr/pt-report-mpi/, 'nor for one input');
};

done_testing;
