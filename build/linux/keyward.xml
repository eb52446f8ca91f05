<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-adf-agent">
    <comment>ADF agent</comment>
    <icon name="keyward"/>
    <!-- Amiga disk images end in .adf too. Being a kind of SQLite file settles it. -->
    <sub-class-of type="application/vnd.sqlite3"/>
    <glob pattern="*.adf"/>
  </mime-type>
</mime-info>
