# One short boot: perf and the kernel really record the stand-in's PT, and pt-report finds in it
# what stock perf does and what the program did.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Guest;
use Ptprv::Hardware;
use Ptprv::Live;
use Ptprv::Speaker;
use Ptprv::Test;

my $runs = in_guest({},
	all => q{PTPRV_TRAP_MARKS=1 pt-record -a --require=pt,ptwrite,pt-power --without syscalls,memory -- \
		sh -c 'env -u PTPRV_TRAP_MARKS speaker; sleep 0.2'},
	alone => q{cp /bin/sh bystander
		./bystander -c 'while :; do sleep 0.05; done' &
		pt-record --only sched,ptwrite --require -- sh -c 'loads ptwrites 100; sleep 0.2'
		status=$?; kill $!; exit $status},
);

is $runs->{$_}{status}, 0, "$_: recorded" or diag $runs->{$_}{err} for sort keys %$runs;

subtest '-a' => sub {
	check_frequency('all/perf.data');
	check_power('all/perf.data');
	my $run = Ptprv::Speaker->parse($runs->{all}{out});
	my @heard = $run->heard('all/perf.data');
	same_list((map { Ptprv::Speaker::by_worker($_, qw(name text)) } \@heard, $run->{deeds}),
		"each thread's marks are those it made");
	is scalar(grep { $_->{cpu} < 0 } @heard), 0, 'and all came by PTWRITE';
	is record_counts('all/perf.data')->{SWITCH_CPU_WIDE}, undef, 'no switch record repeats sched_switch';
};

subtest 'root without -a' => sub {
	same_list [map { $_->{payload} } Ptprv::Speaker::payloads(events('alone/perf.data'))], [1 .. 100],
		"has the program's PTWRITEs";
	my $counts = record_counts('alone/perf.data');
	ok $counts->{SWITCH}, 'and its switches';
	is $counts->{SWITCH_CPU_WIDE}, undef, "but no other process's";
};

done_testing;
