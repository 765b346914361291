# --openmp does not deadlock a library that runs OpenMP code while dlopen() is loading it.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::OpenMP;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_no_openmp();
my $SOURCE = source('t/openmp/plugin.c');
my $loader = compile($SOURCE, flags => ['-DLOADER'], libs => ['-ldl']);

for my $compiler (qw(gcc clang)) {
	subtest $compiler => sub {
		plan skip_all => "$compiler cannot build OpenMP here" if !can_build($compiler);
		my $plugin = compile($SOURCE, cc => [$compiler], libs => [],
			flags => [qw(-g -fopenmp -shared -fPIC -fno-optimize-sibling-calls)]);
		is(record_openmp(qw(--only sched), $loader, $plugin)->{status}, 0, 'the library loads');
		my $trace = convert('perf.data');
		is(scalar(grep { $_->[2] =~ /Lock/ } all_bursts($trace, 'subsystem')), 1,
			'"critical" is a wait, and trying a lock is none');
		is_deeply([sort(uniq(map { $_->[2] } all_bursts($trace, 'label')))],
			['parallel in start', 'serial code', 'start'], 'its tasks have their names');
	};
}

done_testing;
