# Traces of the real Nanos6 runtime: each view changes to the same values at the same times on the
# same rows as in the output of Nanos6's own converter, and the arrows are the same.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Basename qw(basename dirname);
use List::Util qw(first);
use Test::More;

use Ptprv::Test;

my @folders = map { dirname($_) } shared('nanos6/*/reference')
	or plan skip_all => 'the public traces are absent';
my ($WORKER, $SUBSYSTEM, $TID, $PREEMPTIONS, $SYSCALLS) = (6400015, 6400017, 6400100 .. 6400102);
my $HANDOVER = 3;
my %BY_LABEL = map { $_ => 1 } 6400013, 6400014, $WORKER, $PREEMPTIONS, $SYSCALLS;

sub is_count ($type) { return $type >= 6400019 && $type <= 6400024 }
sub is_counter ($type) { return $type < 6400000 }

sub labels_in ($pcf) {
	my %labels;
	for my $block (split /^EVENT_TYPE\n/m, $pcf) {
		my ($type, $values) = $block =~ /\A\d+ +(\d+) .*\nVALUES\n((?:.+\n)*)/ or next;
		$labels{$type} = { $values =~ /^(\d+) +(.*)$/mg };
	}
	return \%labels;
}

# Events by row and type, as [time, value], and arrows. Counts are on row 0.
sub reference ($folder) {
	my ($path) = glob "$folder/reference/trace.prv*";
	my $labels = labels_in(slurp("$folder/reference/trace.pcf"));
	my (%events, @arrows);
	for my $line (split /\n/, $path =~ /xz\z/ ? run('xz', '-dc', $path)->{out} : slurp($path)) {
		my ($kind, undef, undef, undef, $row, $time, @rest) = split /:/, $line;
		push @arrows, [$row, $time, @rest[4, 5]] if $kind eq '3';
		while ($kind eq '2' && (my ($type, $value) = splice @rest, 0, 2)) {
			$value = $labels->{$type}{$value} // $value if $BY_LABEL{$type} && $value;
			push @{ $events{ is_count($type) ? 0 : $row }{$type} }, [$time, $value];
		}
	}
	return (\%events, \@arrows);
}

# In time order, the last of each instant, and only where the value differs from the one before.
sub changes (@events) {
	my %at = map { @$_ } @events;
	my $before = 0;
	return grep { my $differs = $_->[1] ne $before; $before = $_->[1]; $differs }
		map { [$_, $at{$_}] } sort { $a <=> $b } keys %at;
}

sub ours ($trace, $row, $type, $start) {
	my @raw = @{ $row->{events}{$type} // [] };
	my @named = $trace->changes($row, $type);
	return map { [$raw[$_][0] - $start, $BY_LABEL{$type} && $raw[$_][1] ? $named[$_][1] : $raw[$_][1]] }
		keys @raw;
}

# The reference knows threads by 16 bits of their tids, and starts a CPU at its first switch.
sub comparable ($type, $first, @changes) {
	$_->[1] =~ s/^thread \K(\d+)\z/$1 & 0xffff/e for @changes;
	return $type < $TID ? @changes : changes(grep { $_->[0] >= $first } @changes);
}

# The reference does not name the leader and external threads, so they are known by their first event.
sub our_row ($trace, $name, $events, $start) {
	return $trace->cpu($1) if $name =~ /^CPU (\d+)/;
	my $time = $start + $events->{$SUBSYSTEM}[0][0];
	return first { ($_->{events}{$SUBSYSTEM}[0][0] // 0) == $time } $trace->rows(2);
}

sub agrees ($folder) {
	my $trace = convert("$folder/trace");
	my ($events, $arrows) = reference($folder);
	my $metadata = slurp(first { -e } map { "$folder/trace/$_/metadata" } qw(0/ctf/user ctf/ust/uid/1000/64-bit));
	my ($start) = $metadata =~ /start_ts = (\d+)/ ? $1 : $metadata =~ /^\s*offset = (\d+)/m;
	my (undef, @names) = slurp("$folder/reference/trace.row") =~ /(LEVEL THREAD.*)/s ? split /\n/, $1 : ();
	my @rows = (($trace->rows(2))[0], map { our_row($trace, $names[$_], $events->{ $_ + 1 }, $start) } keys @names);

	unlike $trace->{err}, qr/warning: (?!.*another thread)/, 'without a warning';
	for my $number (grep { $_ >= 0 } sort keys %$events) {
		for my $type (sort keys %{ $events->{$number} }) {
			my @want = @{ $events->{$number}{$type} };
			my $first = $events->{$number}{$TID} ? $events->{$number}{$TID}[0][0] : 0;
			my @got = comparable($type, $first, ours($trace, $rows[$number], $type, $start));
			@want = changes(@want) if !is_counter($type);
			same_list \@got, \@want, "$type on $rows[$number]{name}" if @want || @got;
		}
	}
	my @got = map { "$_->{from}{name} $_->{to}{name} @{[ map { $_ - $start } @$_{qw(sent received)} ]}" }
		$trace->arrows($HANDOVER);
	is_deeply [sort @got], [sort map { "$rows[$_->[0]]{name} $rows[$_->[2]]{name} @$_[1, 3]" } @$arrows],
		@$arrows . ' arrows';
	return;
}

subtest basename($_) => \&agrees, $_ for @folders;

for my $folder (shared('nanos6/with-perf')) {
	my @inputs = ("$folder/perf.data", "$folder/trace");
	my $trace = convert(@inputs);
	my @starts = grep { $_->{name} eq 'nanos6:task_start' } events(@inputs);
	my @seen = map {
		my $start = $_;
		(grep { $_->[0] <= $start->{ns} } @{ $trace->cpu($start->{cpu})->{events}{$TID} })[-1][1]
	} @starts;
	is scalar @starts, 113, 'beside perf, tasks start';
	same_list \@seen, [map { $_->{tid} } @starts], 'each on a thread that the kernel runs on that CPU';
}

done_testing;
