# Adds PT, encoded by libipt, to a real recording that has none. A TSC tick is one of its ns.
#
#	Ptprv::Graft->load('perf.data', \@words)->save('pt.data', \@words, overflows => [[$cpu, $from, $to]]);
#
# Words are hashes: cpu, ns, ip, payload. `losses` are like `overflows`, of the kernel's records;
# `omissions` are of its samples and switches, of which it then says nothing.
package Ptprv::Graft;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use List::Util qw(any max pairs);

use Ptprv::PT qw(setup);
use Ptprv::PerfData;
use Ptprv::Switches;
use Ptprv::Test;

my ($SAMPLE, $SWITCH_CPU_WIDE, $FIRST_OF_PERF) = (9, 15, 64);
my ($NRCPUS, $EVENT_DESC, $HEADER_SIZE) = (7, 12, 104);
my ($IDENTIFIER, $SAMPLE_ID_ALL, $USE_CLOCKID) = map { 1 << $_ } 16, 18, 25;
my ($FIRST_ID, $WORDS_PER_PSB, $RATIO) = (1 << 40, 100, 10);
my $PT = setup(type => 4242, timing => 'tsc', time_shift => 0, time_mult => 1, time_zero => 0,
	base_ratio => $RATIO);

# The switches that the kernel left out are added, in time for the words.
sub load ($class, $path, $words = []) {
	my $file = slurp($path);
	my ($entry, $attrs_at, $attrs_size, $data_at, $data_size, $bitmap) =
		unpack 'x16 Q<5 x16 a32', $file;
	my $self = bless { attr_size => $entry - 16, bitmap => $bitmap }, $class;
	for my $attr (unpack "(a$entry)*", substr $file, $attrs_at, $attrs_size) {
		my ($at, $size) = unpack 'Q<2', substr $attr, -16;
		push @{ $self->{attrs} }, [substr($attr, 0, -16), substr $file, $at, $size];
	}
	my @numbers = grep { vec $bitmap, $_, 1 } 0 .. 255;
	my @places = pairs unpack 'Q<*', substr $file, $data_at + $data_size, 16 * @numbers;
	$self->{features}{ $numbers[$_] } = substr $file, $places[$_][0], $places[$_][1]
		for keys @numbers;
	$self->{side} = substr $file, max map { $_->[0] + $_->[1] } @places;
	$self->{cpus} = unpack 'V', $self->{features}{$NRCPUS};
	$self->{sample_type} = unpack 'x24 Q<', $self->{attrs}[0][0];
	$self->read_records(substr $file, $data_at, $data_size);
	$self->{records} = Ptprv::Switches->new($file, @{ $self->{attrs} })->completed($self->{records}, $words);
	return $self;
}

# Every event of pt-record's has TID, TIME and CPU, and one of the two kinds of id.
sub read_records ($self, $data) {
	my ($in_sample, $in_trailer) = $self->{sample_type} & $IDENTIFIER
		? ('x32 Q< l<', 'x8 Q< l<') : ('x24 Q< x8 l<', 'x8 Q< x8 l<');
	while (length $data) {
		my ($type, $size) = unpack 'V x2 v', $data;
		my $bytes = substr $data, 0, $size, '';
		my ($ns, $cpu) = $type >= $FIRST_OF_PERF ? (0, -1)
			: $type == $SAMPLE ? unpack $in_sample, $bytes
			: unpack $in_trailer, substr $bytes, -32;
		push @{ $self->{records} }, { bytes => $bytes, ns => $ns, cpu => $cpu,
			of_schedule => $type == $SAMPLE || $type == $SWITCH_CPU_WIDE };
		$self->{switch_records} ||= $type == $SWITCH_CPU_WIDE;
	}
	return;
}

sub is_in ($gaps, $item) {
	return any { $item->{cpu} == $_->[0] && $item->{ns} >= $_->[1] && $item->{ns} < $_->[2] } @$gaps;
}

sub stream ($cpu, $start, $words, $overflows) {
	my @own = grep { $_->{cpu} == $cpu && !is_in($overflows, $_) } @$words;
	my @parts = map { [$_->[1], "tsc $_->[1]\novf\ntsc $_->[2]\n"] }
		grep { $_->[0] == $cpu } @$overflows;
	while (my ($i, $word) = each @own) {
		my $time = ($i + 1) % $WORDS_PER_PSB ? "tsc $word->{ns}" : "psb $word->{ns} $RATIO";
		push @parts, [$word->{ns}, "$time\nptw $word->{payload} $word->{ip}\n"];
	}
	spew('packets', "psb $start $RATIO\n", map { $_->[1] } sort { $a->[0] <=> $b->[0] } @parts);
	my $result = run({ stdin => 'packets' }, built('t/encode'));
	croak 'libipt refuses the packets' if $result->{status};
	return $result->{out};
}

sub lost_record ($self, $cpu, $ns) {
	my $id = unpack 'Q<', $self->{attrs}[0][1];
	return Ptprv::PerfData::framed(LOST => 0, pack('Q<2 x8 Q<', $id, 1, $ns)
		. pack 'Q<2', $self->{sample_type} & $IDENTIFIER ? ($cpu, $id) : ($id, $cpu));
}

# The kernel tells of a loss just before the next record that fits.
sub kernel_records ($self, $losses, $omissions) {
	my ($bytes, %untold) = ('');
	for my $record (@{ $self->{records} }) {
		my $cpu = $record->{cpu};
		next if $record->{of_schedule} && is_in($omissions, $record);
		if (is_in($losses, $record)) {
			$untold{$cpu} = 1;
			next;
		}
		$bytes .= $self->lost_record($cpu, $record->{ns}) if delete $untold{$cpu};
		$bytes .= $record->{bytes};
	}
	return $bytes;
}

sub pt_records ($self, $words, $overflows) {
	my @times = sort { $a <=> $b } grep { $_ } map { $_->{ns} } @{ $self->{records} };
	my ($begin) = $self->{side} =~ /begin\0(\d+)\0/;
	my $data = Ptprv::PerfData->new(cpus => $self->{cpus}, pt => $PT);
	@$data{qw(attrs switch_kind)} = ([], $self->{switch_records} ? 3 : 1);
	$data->auxtrace($_, stream($_, max($times[0], $begin // 0), $words, $overflows), reference => $times[-1])
		for 0 .. $self->{cpus} - 1;
	return join '', $data->preamble, @{ $data->{records} };
}

# PT's event, as its bytes and those of its ids. It is laid out like the others, as perf demands.
sub pt_attr ($self) {
	my $attr = $self->{attrs}[0][0];
	substr $attr, 0, 16, pack 'V V Q<', $PT->{type}, $self->{attr_size}, $PT->{config};
	substr $attr, 40, 8, pack 'Q<', $SAMPLE_ID_ALL | $USE_CLOCKID;
	return [$attr, pack 'Q<*', map { $FIRST_ID + $_ } 1 .. $self->{cpus}];
}

sub save ($self, $path, $words, %gaps) {
	my @attrs = (@{ $self->{attrs} }, $self->pt_attr);
	my %features = %{ $self->{features} };
	substr $features{$EVENT_DESC}, 0, 4, pack 'V', scalar @attrs;
	$features{$EVENT_DESC} .= $attrs[-1][0] . pack('V', $self->{cpus})
		. Ptprv::PerfData::string('intel_pt//') . $attrs[-1][1];
	my $data = $self->pt_records($words, $gaps{overflows} // [])
		. $self->kernel_records(map { $_ // [] } @gaps{qw(losses omissions)});
	return $self->write_file($path, \@attrs, $data, %features);
}

sub save_without_pt ($self, $path) {
	return $self->write_file($path, $self->{attrs}, $self->kernel_records([], []), %{ $self->{features} });
}

sub write_file ($self, $path, $attrs, $data, %features) {
	my ($ids, $entries, $table, $bodies) = ('') x 4;
	for my $attr (@$attrs) {
		$entries .= $attr->[0] . pack 'Q<2', $HEADER_SIZE + length $ids, length $attr->[1];
		$ids .= $attr->[1];
	}
	my $data_at = $HEADER_SIZE + length($ids) + length $entries;
	for my $body (@features{ sort { $a <=> $b } keys %features }) {
		$table .= pack 'Q<2', $data_at + length($data) + 16 * keys(%features) + length $bodies,
			length $body;
		$bodies .= $body;
	}
	my $header = pack 'a8 Q<6 x16 a32', 'PERFILE2', $HEADER_SIZE, $self->{attr_size} + 16,
		$HEADER_SIZE + length $ids, length $entries, $data_at, length $data, $self->{bitmap};
	return spew($path, $header, $ids, $entries, $data, $table, $bodies, $self->{side});
}

1;
