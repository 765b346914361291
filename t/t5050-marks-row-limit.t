# Past Paraver's limit on rows, its trace folds fibers or says what is lost. The summary has them all.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my ($CROWD, $ROWS, $JOB) = (70_000, 65_535, 75_000_104);
my $program = compile(source('t/marked/crowds.c'), flags => ['-I' . source('.')]);

# The summary is read as text, since its JSON has an entry for every row.
sub counted ($summary) { return $summary->{out} =~ /^ +work +region +(\d+) /m ? $1 : 0 }

sub is_loss ($warning) {
	return fails_with(report(qw(--strict -o out.prv)), 1, qr/$warning.*--strict/s, 'is warned of, and fails --strict');
}

subtest 'fibers that take turns' => sub {
	record_marks('--only=sched', $program, fibers => 30_000);
	is(counted(report('--summary')), $CROWD, 'every region is counted');

	my $trace = convert('perf.data');
	my @shared = grep { $_->{name} =~ /^folded fibers/ } $trace->rows;
	cmp_ok(scalar $trace->rows, '<=', $ROWS, 'Paraver can hold the rows');
	like($trace->{err}, qr/the last \d+ take turns on the rows named "folded fibers"/, 'a warning');
	unlike($trace->{err}, qr/row taken|not drawn/, 'nothing is left out');
	same_list(values_on($trace, $trace->row('link'), $JOB), ['send'], 'a job keeps its row');

	my $turns = type_named($trace, 'turns');
	my @values = map { $_->[2] } sort { $a->[0] <=> $b->[0] } map { $trace->bursts($_, $turns) } @shared;
	same_list(\@values, [1, 10, 1, 2, 10, 20, 2, 3, 20, 30], "a fiber's counter comes and goes with it");
};

subtest 'a pause' => sub {
	record_marks('--only=sched', $program, paused => 20_000);
	unlike(report(qw(-o out.prv))->{err}, qr/row taken/, 'frees the rows of the regions that it makes unknown');
};

subtest 'too many fibers with open regions' => sub {
	record_marks('--only=sched', $program, fibers => $CROWD);
	my $both = report(qw(--summary -o out.prv));
	is(scalar(() = $both->{err} =~ /fibers found every shared row taken/g), 1, "Paraver's file lacks some");
	is(counted($both), $CROWD, 'but the summary beside it has all');
	is_loss('found every shared row taken');
};

subtest 'too many jobs at once' => sub {
	record_marks('--only=sched', $program, 'jobs');
	is_loss('are not drawn');
	is(report(qw(--strict -o out.pftrace))->{status}, 0, 'another format has them all');
};

done_testing;
