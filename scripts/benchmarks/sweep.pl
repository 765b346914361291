# each dimension of an input at one and at ten times its size
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Path qw(make_path remove_tree);
use List::Util qw(max pairkeys);

use Bench;
use Dimensions;
use Ptprv::Test;

my ($TIMES, $MOST_GROWTH, $MOST_SECONDS) = (10, 12, 120);
my %DIMENSIONS = @Dimensions::ALL;
my %HAS_MPI = map { $_ => 1 } qw(ranks in-flight);
my %OUTPUTS = (summary => ['--summary'], extrae => [qw(--extrae -o out.prv)],
	map { $_ => ['-o', "out.$_"] } qw(prv html pftrace sqlite));

# The words of a variable, each of which must be a key of the table.
sub chosen ($variable, $table, @default) {
	my @names = split ' ', $ENV{$variable} // "@default";
	$table->{$_} or die "  $variable has $_; pick from: @{[ sort keys %$table ]}\n" for @names;
	return @names;
}

sub inputs ($name, $size) {
	my $folder = cached("sweep-$name-$size", sub ($path) {
		my @recordings = $DIMENSIONS{$name}[1]->($size);
		remove_tree($path, $path =~ s/\.part\z//r);
		make_path($path);
		$recordings[$_]->save("$path/$_.data") for keys @recordings;
	});
	return [glob "$folder/*.data"];
}

my @outputs = chosen(SWEEP_OUTPUTS => \%OUTPUTS, qw(prv summary));
my @names = chosen(SWEEP => \%DIMENSIONS, pairkeys @Dimensions::ALL);
my (%inputs, %worst);
for my $name (@names) {
	$inputs{$name} = [map { inputs($name, $_ * $DIMENSIONS{$name}[0]) } 1, $TIMES];
}

printf "  %-10s %6s %-8s %8s %8s %6s %6s %6s %6s\n", qw(dimension size output), 'CPU s', "x $TIMES", 'ratio', 'MiB', "x $TIMES", 'ratio';
for my $name (@names) {
	for my $output (grep { $_ ne 'extrae' || $HAS_MPI{$name} } @outputs) {
		my @commands = map { ['timeout', $MOST_SECONDS, built('bin/pt-report'), @$_, @{ $OUTPUTS{$output} }] } @{ $inputs{$name} };
		my ($small, $large) = best_in_turns(small => $commands[0], large => $commands[1])->@{qw(small large)};
		my %ratio = map { $_ => $large->{$_} / $small->{$_} } qw(cpu mib);
		$worst{$_} = max($worst{$_} // 0, $ratio{$_}) for keys %ratio;
		printf "  %-10s %6d %-8s %8.3f %8.3f %6.1f %6.0f %6.0f %6.1f%s\n", $name, $DIMENSIONS{$name}[0], $output,
			(map { ($small->{$_}, $large->{$_}, $ratio{$_}) } qw(cpu mib)), max(values %ratio) > $MOST_GROWTH ? '  MISSED' : '';
	}
}
verdict('the worst growth of CPU time', $worst{cpu}, $MOST_GROWTH);
verdict('the worst growth of memory', $worst{mib}, $MOST_GROWTH);
