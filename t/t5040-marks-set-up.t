# What libptmark does to set itself up lies in no region, and is in no region's counts.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my ($JOB, $RUNTIME_WAITING, $FAULTS_IN_SET_UP) = (75_000_104, 75_000_105, 500);
my $program = compile(source('t/marked/set_up.c'), flags => ['-I' . source('.')]);

sub check_times ($way) {
	my $trace = convert('perf.data');
	my $type = { channel => type_named($trace, 'channel'), openmp => $RUNTIME_WAITING }->{$way};
	my @regions = map { $trace->bursts($_, $type // $REGION) } $trace->rows(2);
	my @set_ups = map { $_->[0] } $trace->bursts($trace->row('library'), $JOB);
	my @inside;
	for my $ns (@set_ups) {
		push @inside, grep { $_->[0] <= $ns && $ns < $_->[1] } @regions;
	}
	ok(@set_ups > 3 && @regions >= 10, 'there are set-ups and regions');
	return is_deeply(\@inside, [], 'no set-up is in a region');
}

sub check_counts () {
	my ($depth, $readings, @inside) = (0, 0);
	for my $event (events('perf.data')) {
		$depth += ($event->{name} eq 'mark:begin') - ($event->{name} eq 'mark:end');
		next if $event->{name} ne 'mark:reading' || !$depth;
		$readings++;
		push @inside, $event->{text} if (split ' ', $event->{text})[-1] >= $FAULTS_IN_SET_UP;
	}
	return ok($readings && !@inside, "nor are its faults in a region's count") || diag "@inside";
}

for my $way (qw(plain threads nested channel openmp)) {
	subtest $way => sub {
		record_marks('--only=sched', $program, $way);
		check_times($way);
	};
}

for my $way (qw(plain threads channel openmp)) {
	subtest "$way, with region counters" => sub {
		record_marks(qw(--only=sched --region-counters=faults), $program, $way);
		check_times($way);
		check_counts() if $way ne 'openmp';
	};
}

done_testing;
