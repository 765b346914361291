# pt-record --openmp: what it says, where it leaves threads, and what becomes of the names of code.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Copy qw(cp);
use List::Util qw(uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::OpenMP;
use Ptprv::Test;

fails_with(record(qw(--openmp), @$_), 2, qr/--openmp needs/, "it is refused with @$_")
	for ['-a'], [qw(--no-marks true)];
mkdir 'bin';
cp(built('bin/pt-record'), 'bin/pt-record');
fails_with(run(qw(bin/pt-record --openmp true)), 1, qr/not built.*libomp-dev/s, 'and with no tool')
	if !why_not_live();

sub sources (@args) {
	return [sort(uniq(map { $_->[2] } all_bursts(convert(@args), 'source')))];
}

sub check_messages ($program) {
	like(record(qw(--openmp --without pt), $program, 'tree')->{err}, qr/ran on LLVM's libomp/,
		'it says that libomp stood in');
	like(record_openmp('true')->{err}, qr/no OpenMP runtime started/, 'and that none started');
	return like(record_openmp(qw(env -u LD_LIBRARY_PATH), $program, 'tree')->{err},
		qr/no OpenMP runtime started/, 'as with libgomp itself');
}

# Places that repeat stand for the CPUs of a larger machine.
sub check_binding ($program) {
	my ($one, $other) = run({ env => { OMP_NUM_THREADS => 1 } }, $program, 'cpus')->{out} =~ /0:(\d+)/g;
	plan skip_all => 'there is only one CPU' if !defined $other;
	my $ten = join ',', map { "{$_}" } map { ($one, $other, "$one,$other")[$_ % 3] } 0 .. 9;
	my $script = 'for n in 1 2 3 4 5 7; do OMP_NUM_THREADS=$n "$0" cpus cpus; done';
	for my $bind ('', qw(true close spread master false)) {
		for my $places ('', 'cores', $ten) {
			my %env = (OMP_WAIT_POLICY => 'passive', $bind ? (OMP_PROC_BIND => $bind) : (),
				$places ? (OMP_PLACES => $places) : ());
			my @command = ('sh', '-c', $script, $program);
			same_list([split /\n/, record_openmp({ env => \%env }, '--only=sched', @command)->{out}],
				[split /\n/, run({ env => \%env }, @command)->{out}],
				"bind '$bind', places '" . substr($places, 0, 7) . "'");
		}
	}
	return;
}

sub check_names ($program) {
	my $lines = [sort 'serial code', map { line_of($_) } qw(left right tree)];
	cp($program, 'app');
	record_openmp(qw(./app tree));
	chmod 0755, spew('telling', qq{#!/bin/sh\necho \$\$ >perf.pid; exec perf "\$@"\n});
	record_openmp(qw(--only sched --perf ./telling -o killed.data ./app killer));
	my $perf = 0 + slurp('perf.pid');
	wait_until(sub { (eval { slurp("/proc/$perf/stat") } // ') Z') =~ /\) Z/ });
	is_deeply(sources('killed.data'), $lines, 'pt-report finds lines if pt-record died');

	cp(build_with(qw(gcc -O1)), 'app');
	is_deeply(sources('perf.data'), $lines, 'stored ones outlast a rebuild');
	is(scalar(grep { /^app\+0x/ } @{ sources('killed.data') }), 3, 'the new file is not believed');
	record_openmp(qw(./app tree));
	return is_deeply([sort(uniq(map { $_->[2] } all_bursts(convert('perf.data'), 'label')))],
		['branch', 'parallel in tree', 'serial code'], 'functions need no -g');
}

SKIP: {
	skip $_, 1 for grep { $_ } why_no_openmp();
	my $program = build_with(qw(gcc -g -fno-optimize-sibling-calls));
	check_messages($program);
	subtest 'threads have the CPUs that libgomp gives them' => sub { check_binding($program) };
	check_names($program);
	record_openmp(qw(--signals --only sched), $program, 'paused');
	my $trace = convert('perf.data');
	unlike($trace->{err}, qr/had not begun/, 'nothing is carried across a pause');
	ok(grep({ $_->[2] eq 'Unknown' } all_bursts($trace, 'subsystem')), 'which is drawn as unknown');
}

done_testing;
