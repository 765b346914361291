# Real OpenMP programs in the summary: untied tasks are counted whole, the constructs of one function
# are kept apart, and serial code's self time leaves out the parallel regions.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::OpenMP;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_no_openmp();
my $SOURCE = source('t/openmp/instances.c');
my $NAP_NS = 990_000; # the trace's clock may be a little slower than that of sleeps

sub build ($cc, @flags) {
	return compile($SOURCE, cc => [$cc, qw(-D_GNU_SOURCE -fopenmp)], libs => [],
		flags => ['-fno-optimize-sibling-calls', @flags]);
}

sub line ($name) {
	my ($before) = slurp($SOURCE) =~ m{(.*)/\* $name \*/}s;
	return 'instances.c:' . (1 + $before =~ tr/\n//);
}

# The rows of the serial code, the implicit tasks and the explicit tasks.
sub rows_of ($program, $case, $threads) {
	record_openmp({ env => { OMP_NUM_THREADS => $threads, OMP_WAIT_POLICY => 'passive' } },
		qw(--only sched), $program, $case);
	my $summary = summary('perf.data');
	my %rows = map { $_ => [] } qw(serial parallel explicit);
	push @{ $rows{ $_->{name} =~ /^(serial|parallel)/ ? $1 : 'explicit' } }, $_ for @{ $summary->{regions} };
	is(fact($summary, 'instances'), '', "$case on $threads: every instance ends");
	return @rows{qw(serial parallel explicit)};
}

sub total ($rows, $key) { return sum0 map { $_->{$key} } @$rows }

sub check_untied ($program) {
	my %tasks = (naps => 10, crowd => 4000, tree => 510);
	for my $case (sort keys %tasks) {
		for my $threads (1, 3) {
			my @rows = rows_of($program, $case, $threads);
			is_deeply([map { total($_, 'count') } @rows], [1, $threads, $tasks{$case}], 'and is counted once');
			cmp_ok(total($rows[2], 'self_ns'), '>=', 20 * $NAP_NS, 'with all its naps') if $case eq 'naps';
		}
	}
	return;
}

sub check_steps ($program, @sources) {
	my ($serial, $parallel) = rows_of($program, 'steps', 2);
	my ($often, $seldom) = sort { $b->{count} <=> $a->{count} } @$parallel;
	is_deeply([sort @{ columns($parallel, qw(name count)) }], ['parallel in step 4', 'parallel in step 40'],
		'a row for each construct');
	like($_->{source}, shift @sources, 'with its source') for $often, $seldom;
	return cmp_ok(total($serial, 'total_ns') - total($serial, 'self_ns'), '>=', 20 * $NAP_NS,
		'the regions are not serial code itself');
}

for my $cc (qw(gcc clang)) {
	subtest $cc => sub {
		plan skip_all => "$cc cannot build OpenMP here" if !can_build($cc);
		my $program = build($cc, '-g');
		check_untied($program);
		check_steps($program, map { qr/^\Q$_\E\z/ } line('often'), line('seldom'));
		check_steps(build($cc), (qr/^marked\d+\+0x[[:xdigit:]]+\z/) x 2);
	};
}

done_testing;
