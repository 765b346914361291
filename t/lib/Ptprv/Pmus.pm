# A made-up sysfs with any PMUs, which perf and pt-record take from SYSFS_PATH.
package Ptprv::Pmus;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(abs_path);
use Exporter qw(import);
use File::Basename qw(dirname);
use File::Path qw(make_path);

use Ptprv::Test;

our @EXPORT = qw(sysfs_with);

# Takes the files of each PMU by its name, and gives the folder. Those of "cpus", if any, stand in
# for devices/system/cpu.
sub sysfs_with (%folders) {
	state $serial = 0;
	my $root = abs_path('.') . '/pmus-' . $serial++;
	for my $name (keys %folders) {
		my $folder = $name eq 'cpus' ? 'devices/system/cpu' : "bus/event_source/devices/$name";
		for my $file (keys %{ $folders{$name} }) {
			make_path(dirname("$root/$folder/$file"));
			spew("$root/$folder/$file", "$folders{$name}{$file}\n");
		}
	}
	symlink "/sys/$_", "$root/$_" for grep { !-e "$root/$_" } qw(devices kernel);
	return $root;
}

1;
