# Installs both programs for the current user, so it needs no administrator.
# scripts/dist defines VERSION, RELEASE, FILES and OUT.

Target amd64-unicode
SetCompressor /SOLID lzma
ManifestDPIAware true
RequestExecutionLevel user

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Keyward"
!define FILE_CLASS "Keyward.Agent"
!define EXTENSION_KEY "Software\Classes\.adf"
!define ASSOCIATIONS_CHANGED "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"

Name Keyward
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\Keyward"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

VIProductVersion "${RELEASE}.0"
VIAddVersionKey ProductName Keyward
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey FileDescription "Keyward installer"
VIAddVersionKey LegalCopyright "Copyright The Keyward authors"

!define MUI_ICON icon.ico
!define MUI_UNICON icon.ico
!define MUI_FINISHPAGE_RUN "$INSTDIR\keyward-desktop.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the programs. Your identity, settings and agents stay."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Function .onInit
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "Keyward needs Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  SetOutPath $INSTDIR
  File "${FILES}\keyward-desktop.exe"
  File "${FILES}\keyward.exe"
  File "${FILES}\commands.md"
  File "${FILES}\scripting.md"
  # Version 0.1.0 had this in their place.
  Delete "$INSTDIR\cli.md"
  File /oname=LICENSE.txt "${FILES}\LICENSE"
  File /oname=NOTICES.txt "${FILES}\NOTICES"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Keyward.lnk" "$INSTDIR\keyward-desktop.exe"

  WriteRegStr HKCU "Software\Classes\${FILE_CLASS}" "" "ADF agent"
  WriteRegStr HKCU "Software\Classes\${FILE_CLASS}\DefaultIcon" "" "$INSTDIR\keyward-desktop.exe,0"
  WriteRegStr HKCU "Software\Classes\${FILE_CLASS}\shell\open\command" "" '"$INSTDIR\keyward-desktop.exe" "%1"'
  WriteRegStr HKCU "${EXTENSION_KEY}\OpenWithProgids" "${FILE_CLASS}" ""
  # Where another program already opens agents, Keyward only joins "Open with".
  ReadRegStr $0 HKCR ".adf" ""
  ${If} $0 == ""
    WriteRegStr HKCU "${EXTENSION_KEY}" "" "${FILE_CLASS}"
  ${EndIf}
  System::Call "${ASSOCIATIONS_CHANGED}"

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName Keyward
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\keyward-desktop.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "The Keyward authors"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  # By name, never recursively: someone may keep their agents in this folder.
  Delete "$INSTDIR\keyward-desktop.exe"
  Delete "$INSTDIR\keyward.exe"
  Delete "$INSTDIR\commands.md"
  Delete "$INSTDIR\scripting.md"
  Delete "$INSTDIR\LICENSE.txt"
  Delete "$INSTDIR\NOTICES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\Keyward.lnk"

  ReadRegStr $0 HKCU "${EXTENSION_KEY}" ""
  ${If} $0 == "${FILE_CLASS}"
    DeleteRegValue HKCU "${EXTENSION_KEY}" ""
  ${EndIf}
  DeleteRegValue HKCU "${EXTENSION_KEY}\OpenWithProgids" "${FILE_CLASS}"
  DeleteRegKey HKCU "Software\Classes\${FILE_CLASS}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  System::Call "${ASSOCIATIONS_CHANGED}"
SectionEnd
