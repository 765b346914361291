# Chunks go to the process or thread that had their ids at the time. That holds too for an older
# libptmark, whose chunks of definitions have no time.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Marked;
use Ptprv::Script;
use Ptprv::Test;

my ($MARKS, $DEFINITIONS, $REUSED, $PID) = (8, 1, 4, 20);
my %KIND = (name => 1, fiber => 4, track => 5, job => 8, dependence => 9, rank => 14);
my %OPERATION = (begin => 1, end => 3, fiber => 10);
my ($WORK, $LINK, $FIBER) = (101 .. 103);
my @BIRTHS = (10_000, 20_000, 30_000);

sub definition ($kind, $id, $text, @numbers) {
	my $body = pack 'V Q<5 Z* x', $KIND{$kind}, $id, (@numbers, (0) x 4)[0 .. 3], $text;
	return pack 'V a* x!8', int((length($body) + 11) / 8), $body;
}

sub mark ($ns, $operation, $id = 0) { return pack 'Q<2', $OPERATION{$operation} << 57 | $id, $ns }

sub add_chunk ($data, $flags, $begun, @contents) {
	my $words = join '', @contents;
	my $count = length($words) / 8;
	return $data->side($MARKS, pack 'l<2 x8 V2 Q< x8 Q< a*', $PID, $PID, $flags, $count, $count, $begun, $words);
}

sub three_heirs () {
	my $data = Ptprv::Script->new->process(shell => 10)->run(100, 0, 10);
	$data->side(clocks => ($_) x 4, 0) for 1, 1 << 50;
	for my $i (keys @BIRTHS) {
		$data->spawn($BIRTHS[$i], 0, "heir$i", $PID)->run($BIRTHS[$i] + 10, 0, $PID);
		$data->run($BIRTHS[$i] + 5000, 0, 10, 'X');
	}
	return $data;
}

sub convert_all ($data) { return convert($data->save('perf.data'), '--all-threads') }

subtest 'definitions without a time' => sub {
	my $data = three_heirs();
	for my $ns (@BIRTHS[0, 2]) {
		add_chunk($data, $DEFINITIONS, 0, definition(name => $WORK, 'work'),
			definition(track => $LINK, 'link'), definition(fiber => $FIBER, '', 7, 0, $PID),
			definition(job => 1, '', $LINK, $WORK, $ns + 100, $ns + 200),
			definition(job => 2, '', $LINK, $WORK, $ns + 300, $ns + 400));
		add_chunk($data, 0, 0, mark($ns + 500, fiber => $FIBER), mark($ns + 600, begin => $WORK),
			mark($ns + 700, 'end'));
		add_chunk($data, $DEFINITIONS, 0, definition(dependence => 2, '', 1));
	}
	my $trace = convert_all($data);
	my @fibers = grep { $_->{name} eq 'fiber 7' } $trace->rows;
	same_list([sort map { "$_->{sent} $_->{received}" } grep { $_->{to}{name} eq 'link' } @{ $trace->{arrows} }],
		['10200 10300', '30200 30300'], 'each dependence is between the jobs of its process');
	is_deeply([map { [$trace->bursts($_, $REGION)] } @fibers],
		[[[10_600, 10_700, 'work']], [[30_600, 30_700, 'work']]], 'each fiber has a row');
	same_list([slurp('out.row') =~ /^(heir\d) $PID$/mg], [qw(heir0 heir1 heir2), qw(heir0 heir2) x 2,
		qw(heir0 heir1 heir2)], 'under the name of its process');
};

subtest ranks => sub {
	my $data = three_heirs();
	add_chunk($data, $DEFINITIONS, $BIRTHS[$_] + 100, definition(rank => $_, '', $_, $PID)) for 1, 2;
	same_list([grep { /heir/ } map { $_->{name} } convert_all($data)->rows(2)],
		["rank 1 heir1 $PID", "rank 2 heir2 $PID", "heir0 $PID"], 'go to their own processes');
};

subtest 'a flight recorder' => sub {
	my $data = three_heirs();
	add_chunk($data, $DEFINITIONS, 0, definition(name => $WORK, 'work'));
	add_chunk($data, $_ ? $REUSED : 0, 0, mark($BIRTHS[$_] + 600, begin => $WORK), mark($BIRTHS[$_] + 700, 'end'))
		for 0, 1;
	my $trace = convert_all($data);
	same_list([map { values_on($trace, $trace->row("heir$_ $PID")) } 0, 1], [['work'], [qw(Unknown work)]],
		'has written over the marks of the later thread only');
};

done_testing;
