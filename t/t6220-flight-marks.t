# A flight recorder's memory for marks is bounded, whatever the program marks, and what it wrote over
# is drawn as unknown or said to be missing.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my $loads = compile(source('t/marked/loads.c'));
my $BOUND = 10 << 20;
my $NOT_ALIVE = 2;

sub fly (@command) {
	my $result = record_marks(qw(--flight --only sched --tmpdir .), @command);
	is $result->{err}, '', 'no mark is dropped';
	cmp_ok 0 + $result->{out}, '<=', $BOUND, 'and the memory is bounded';
	return;
}

sub birth ($trace, $row) { return (grep { $_->[2] != $NOT_ALIVE } $trace->states($row))[0][0] }

sub numbers ($name) { return map { $_->{name} eq $name ? $_->{text} =~ /number (\d+)/ : () } events() }

# Ended threads keep 4 MiB, which holds the marks of 256 processes. The recorder knows no order among
# those that ended between two of its looks, and those are at most 128.
for my $load (qw(threads processes)) {
	subtest "3,000 $load" => sub {
		fly($loads, $load => 3000);
		my $trace = convert();
		my (undef, @rows) = $trace->rows(2);
		is scalar @rows, 3000, 'each has its row';
		is scalar(grep { $_->{name} =~ /process_fork/ } events()), 3000, 'and its birth, since no ring is full';
		my $initials = join '', map { substr +(values_on($trace, $_)->[-1] // '-'), 0, 1 }
			sort { birth($trace, $a) <=> birth($trace, $b) } @rows;
		like $initials, qr/\AU[Uw]*w{128}\z/,
			'the latest have their region, and no earlier one seems to have had none';
		cmp_ok $initials =~ tr/w//, '>=', 255, 'as many are kept as have room';
		like $trace->{err}, qr/kept only the latest marks, so \d+ threads may lack some/, 'which is said';
		like fact(summary(), 'flight recorder'), qr/not every instance is counted/, 'in the summary too';
		unlike $trace->{err}, qr/names .* lost/, 'the name outlives the thread that defined it';
	};
}

subtest 'commands that define the same names' => sub {
	fly(qw(sh -c), "for i in \$(seq 1000); do $loads threads 1 >/dev/null; done; $loads threads 1");
	unlike convert()->{err}, qr/names .* lost/, 'which stay defined';
};

for my $case ([messages => 'mark:instant'], [regions => 'mark:begin'], [jobs => 'mark:job_begin']) {
	my ($load, $event) = @$case;
	subtest "200,000 $load, all different" => sub {
		fly($loads, $load => 200_000);
		my @numbers = numbers($event);
		cmp_ok $numbers[0], '>', 1, 'the oldest are gone';
		cmp_ok scalar @numbers, '>', 10_000, 'many are left';
		same_list \@numbers, [$numbers[0] .. 200_000], 'without a hole';
		my $trace = convert('--views=regions,jobs');
		unlike $trace->{err}, qr/lost|name a job/, 'or a name that is lost';
		like $trace->{err}, qr/wrote over the oldest jobs/, 'which is said' if $load eq 'jobs';
		return if $load ne 'regions';
		my ($first) = $trace->bursts(($trace->rows(2))[0], $REGION);
		is $first->[2], 'Unknown', 'the time before them is unknown';
		cmp_ok $first->[0], '<=', (grep { $_->{name} =~ /process_exec/ } events())[0]{ns}, 'from the start';
	};
}

done_testing;
