# "taskwait depend" and "task if(0) depend" under --openmp: the program survives them wherever they
# are, each is drawn as a wait, and each arrow ends where its own wait ends.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::OpenMP;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_no_openmp();
my $DEPENDENCE = 4;
my $DEPTH = 40;

sub traced ($program, $case) {
	is(record_openmp(qw(--only sched), $program, $case)->{status}, 0, "$case: the program succeeds");
	my $trace = convert('perf.data');
	unlike($trace->{err}, qr/runtime's events|\bmarks?\b/, 'with events that fit together');
	return $trace;
}

sub waits_on ($trace, $row) {
	return grep { $_->[2] eq 'Task: TaskWait' } $trace->bursts($row, $TYPE{subsystem});
}

sub arrows_of ($trace) {
	return [map { "$_->{from}{name} $_->{sent} $_->{to}{name} $_->{received}" }
		sort { $a->{received} <=> $b->{received} } $trace->arrows($DEPENDENCE)];
}

# The child runs within the wait for it, so the wait's last piece begins where the child ends.
sub arrow_along ($row, $wait) { return "$row->{name} $wait->[0] $row->{name} $wait->[1]" }

sub sources_after ($trace, $row, @waits) {
	return [map { value_at($trace, $row, source => $_->[1]) } @waits];
}

sub check_deep ($program) {
	my $trace = traced($program, 'deep');
	my ($main) = $trace->rows(2);
	my @waits = waits_on($trace, $main);
	is(scalar @waits, 2 * $DEPTH, 'each wait is drawn before and after its child');
	same_list(arrows_of($trace), [map { arrow_along($main, $_) } @waits[$DEPTH .. $#waits]],
		'an arrow leads from each child to the end of the wait for it');
	return is(scalar(grep { $_->[2] eq line_of('heir') } all_bursts($trace, 'source')), $DEPTH / 2,
		'the undeferred tasks have their line');
}

sub check_worker ($program, $case, @waiters) {
	my $trace = traced($program, $case);
	my (undef, $worker) = $trace->rows(2);
	my @waits = waits_on($trace, $worker);
	my @ends = @waits[grep { $_ % 2 } keys @waits];
	is_deeply(sources_after($trace, $worker, @ends), [map { line_of($_) } @waiters],
		"the worker's task goes on after the wait");
	return same_list(arrows_of($trace), [map { arrow_along($worker, $_) } @ends], 'where the arrow ends');
}

sub check_crossed ($program) {
	my $trace = traced($program, 'crossed');
	my ($main, $worker) = $trace->rows(2);
	my ($far) = grep { $_->[2] eq line_of('far') } all_bursts($trace, 'source');
	my (undef, undef, $inner, $outer) = waits_on($trace, $main);
	my (undef, @arrows) = @{ arrows_of($trace) };
	return same_list(\@arrows,
		[arrow_along($main, $inner), "$worker->{name} $far->[1] $main->{name} $outer->[1]"],
		"an inner wait does not take the outer wait's arrow");
}

for my $compiler (qw(gcc clang)) {
	subtest $compiler => sub {
		plan skip_all => "$compiler cannot build OpenMP here" if !can_build($compiler);
		my $program = build_with($compiler, qw(-g -fno-optimize-sibling-calls));
		check_deep($program);
		check_worker($program, again => qw(descent descent));
		check_worker($program, late => 'stolen');
		check_crossed($program);
	};
}

done_testing;
