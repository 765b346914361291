# Processes that have the same pid, one after the other or in other namespaces, share no marks.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my $HEIRS = 3;
my $program = compile(source('t/marked/crowds.c'), flags => ['-I' . source('.')]);
my @inside = qw(unshare -pf --mount-proc);
plan skip_all => 'no pid can be chosen' if run(@inside, $program, 'heirs')->{status};

sub all_values ($trace, $title) {
	return [map { @{ values_on($trace, $_, type_named($trace, $title)) } }
		grep { $_->{name} !~ /^CPU/ } $trace->rows];
}

sub check () {
	my $trace = convert('perf.data');
	my @arrows = grep { $_->{to}{name} eq 'link' } @{ $trace->{arrows} };
	my @ranks = grep { $_->{name} eq 'rank 0' } $trace->rows;
	is(scalar(uniq map { $_->{to} } @arrows), $HEIRS, 'each has a track, with a dependence');
	is(scalar(grep { $_->{from} != $_->{to} } @arrows), 0, 'on a job of its own');
	is(scalar @ranks, $HEIRS, 'each has a rank');
	same_list(all_values($trace, $_), [(1) x $HEIRS], "and its $_ counter") for qw(own shared);
	same_list(all_values($trace, 'Running Task Label'), [('serial code') x $HEIRS], 'and its types of task');
	return;
}

subtest 'one after the other' => sub {
	run(@inside, built('bin/pt-record'), qw(-q --only sched), $program, 'heirs');
	check();
};

subtest 'the same in another namespace than the recorder' => sub {
	record_marks('--only=sched', @inside, $program, 'heirs');
	check();
};

subtest 'each in a namespace of its own' => sub {
	record_marks(qw(--only=sched sh -c), join('; ', ("@inside $program") x $HEIRS));
	check();
};

done_testing;
